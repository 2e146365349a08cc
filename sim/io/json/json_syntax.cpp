#include "sim/io/json/json_syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

constexpr std::string_view blanks = " \t\r\n";

// Returns the length of the string or comment that `text` starts with, or 0.
std::size_t string_or_comment_length(std::string_view text) {
  if (text.starts_with('#') || text.starts_with("//"))
    return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (!text.starts_with('"')) return 0;
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// `rest` starts at the last byte that the parser read.
std::string_view likely_cause(std::string_view rest, std::string_view message) {
  const auto says = [message](std::string_view words) {
    return message.find(words) != std::string_view::npos;
  };
  if (rest.empty()) return "it ends too early; a bracket is missing, or the file is cut short";
  if (says("ill-formed UTF-8")) return "this is not UTF-8; save the file as UTF-8";
  if (says("after backslash") || says("'\\u' must be"))
    return "write a backslash as \\\\, or use /";
  if (says("invalid literal")) {
    for (const std::string_view quote : {"'", "\u2018", "\u201C", "\u201D", "\u201E"}) {
      if (rest.starts_with(quote)) return "put keys and text in straight double quotes";
    }
    if (rest.starts_with("<<<<<<<")) return "this is a merge conflict";
    if (std::isalpha(static_cast<unsigned char>(rest[0])) != 0) {
      return "only numbers, true, false and null go without double quotes";
    }
  }
  if (says("unexpected '{'; expected end of input")) {
    return "a second document starts here; only a .jsonl trace has several, one on each line";
  }
  return "";
}

// Strips the parser's message of its line number and its copy of the text.
std::string_view parsers_cause(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  return message.substr(0, std::min<std::size_t>(message.find("; last read"), 200));
}

// Returns some of the line on either side of `at`.
std::string excerpt(std::string_view text, std::size_t line_start, std::size_t at) {
  constexpr std::size_t reach = 30;
  const std::size_t begin = at - std::min(at - line_start, reach);
  return trimmed(text.substr(begin, std::min(text.find('\n', at), at + reach) - begin));
}

}  // namespace

std::string to_strict_json(std::string_view text) {
  std::string clean(text);
  std::size_t last = 0;  // the last byte that the parser would not skip
  bool comma_follows_a_value = false;
  for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
    const char c = text[at];
    const std::size_t space = unusual_space_at(text.substr(at));
    length = std::max({space, string_or_comment_length(text.substr(at)), std::size_t{1}});
    if (space != 0 || c == '#') clean.replace(at, length, length, ' ');
    if (constexpr std::string_view infinity = "Infinity"; text.substr(at).starts_with(infinity)) {
      clean.replace(at, infinity.size(), "1e308   ");
      length = infinity.size();
    }
    if (blanks.find(clean[at]) != std::string_view::npos || c == '/') continue;
    if ((c == ']' || c == '}') && comma_follows_a_value) clean[last] = ' ';
    comma_follows_a_value = c == ',' && text[last] != '[' && text[last] != '{' && text[last] != ',';
    last = at;
  }
  return clean;
}

std::string describe_syntax_error(std::string_view text, std::size_t position,
                                  std::string_view parsers_message) {
  const std::size_t last = text.find_last_not_of(blanks);
  if (last == std::string_view::npos) return "it is empty; expected JSON";
  const std::size_t read = std::min(position - 1, text.size());
  std::string_view cause = likely_cause(text.substr(read), parsers_message);
  if (cause.empty()) cause = parsers_cause(parsers_message);

  const std::string_view before = text.substr(0, std::min(read, last));
  const std::size_t line_start = before.rfind('\n') + 1;
  // Text of one line comes from a streamed file, and the message already gives that line's number.
  const std::string line = text.find('\n') == std::string_view::npos
                               ? ""
                               : fmt::format("line {}, ", std::ranges::count(before, '\n') + 1);
  return fmt::format("not valid JSON at {}column {}, near `{}`: {}", line,
                     before.size() - line_start + 1, excerpt(text, line_start, before.size()),
                     cause);
}

}  // namespace millrace
