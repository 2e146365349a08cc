#include "sim/io/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

namespace millrace {
namespace {

constexpr std::size_t longest_quoted_name = 80;

// Counts the letters that are added, dropped, replaced, or swapped with a neighbour. With
// `to_a_part`, `a` is held against the part of `b` that is most like it.
std::size_t edit_distance(const std::string& a, const std::string& b, bool to_a_part = false) {
  std::vector<std::size_t> row(b.size() + 1);
  if (!to_a_part) std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> before = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::vector<std::size_t> next(row.size(), i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      next[j] =
          std::min({row[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), row[j] + 1, next[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        next[j] = std::min(next[j], before[j - 2] + 1);
      }
    }
    before = std::exchange(row, std::move(next));
  }
  return to_a_part ? std::ranges::min(row) : row.back();
}

// Picks out a name's digits and the letters next to them, which tell `yolov8s` from `yolov8n`.
std::string version_marks(std::string name) {
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  const auto is_digit = [&](std::size_t i) {
    return i < name.size() && name[i] >= '0' && name[i] <= '9';
  };
  std::string marks;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (is_digit(i) || is_digit(i + 1) || (i > 0 && is_digit(i - 1))) marks += name[i];
  }
  return marks;
}

// Finds the one allowed name of which `name` is a misspelling. A name of another size or generation
// is never suggested, since it would give the results of something else.
std::optional<std::string> intended_name(std::string_view name,
                                         const std::vector<std::string>& allowed) {
  constexpr std::size_t long_name = 12;
  const std::string typed = boost::to_lower_copy(std::string(name));
  std::size_t least = typed.size() >= long_name ? 2 : typed.size() > 1 ? 1 : 0;
  std::set<std::string> nearest;
  bool starts_another = false;
  for (const std::string& each : allowed) {
    const std::string known = boost::to_lower_copy(each);
    starts_another = starts_another || known.starts_with(typed + '_');
    const std::size_t distance = edit_distance(typed, known);
    if (distance > least || version_marks(typed) != version_marks(known)) continue;
    if (std::exchange(least, distance) > distance) nearest.clear();
    nearest.insert(each);
  }
  if (nearest.size() != 1 || (starts_another && least > 0)) return std::nullopt;
  return *nearest.begin();
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& allowed) {
  constexpr std::size_t most_listed = 40;
  name = name.substr(0, longest_quoted_name);
  std::string message = fmt::format("unknown {} '{}'", what, name);
  if (allowed.empty()) return message + "; there is none";

  const std::optional<std::string> intended = intended_name(name, allowed);
  message += intended ? fmt::format("; did you mean '{}'?", *intended) : ".";
  const std::span listed(allowed.data(), std::min(allowed.size(), most_listed));
  return fmt::format("{} Allowed: {}{}", message, fmt::join(listed, ", "),
                     allowed.size() > most_listed ? ", ..." : "");
}

std::string unknown_among_many(std::string_view what, std::string_view name,
                               const std::vector<std::string>& allowed) {
  constexpr std::size_t most_listed = 5;
  if (allowed.size() <= most_listed) return unknown_name(what, name, allowed);
  name = name.substr(0, longest_quoted_name);
  const std::string message = fmt::format("unknown {} '{}'", what, name);
  if (const std::optional<std::string> intended = intended_name(name, allowed))
    return fmt::format("{}; did you mean '{}'?", message, *intended);

  // Of the names that hold the text equally well, the shortest is the most general.
  const std::string typed = boost::to_lower_copy(std::string(name));
  std::set<std::tuple<std::size_t, std::size_t, std::string_view>> ranked;
  for (const std::string& each : allowed) {
    ranked.emplace(edit_distance(typed, boost::to_lower_copy(each), true), each.size(), each);
    if (ranked.size() > most_listed) ranked.erase(std::prev(ranked.end()));
  }
  std::vector<std::string_view> nearest;
  for (const auto& each : ranked) nearest.push_back(std::get<std::string_view>(each));
  return fmt::format("{}. The nearest are: {}", message, fmt::join(nearest, ", "));
}

std::string printable(std::string_view text) {
  std::string clean;
  for (const unsigned char c : text) {
    // U+0080 to U+009F are controls too, and one of them begins an escape sequence.
    const bool ends_a_control = c >= 0x80 && c < 0xa0 && clean.ends_with('\xc2');
    if (ends_a_control) clean.pop_back();
    clean += c < 0x20 || c == 0x7f || ends_a_control ? '?' : static_cast<char>(c);
  }
  return clean;
}

}  // namespace millrace
