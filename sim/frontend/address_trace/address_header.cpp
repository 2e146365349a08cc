#include "sim/frontend/address_trace/address_header.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <string>

#include "sim/frontend/address_trace/address_columns.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

bool is_known_title(std::string_view title) {
  return trace_column_titled(title).has_value();
}

Cells titles_between_blanks(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  Cells titles = split_cells(text, ' ').value_or(Cells{});
  std::erase(titles, "");
  return titles;
}

// Joins the words of titles such as "time (ns)", for as long as there are more words than cells.
Cells with_titles_joined(Cells words, std::size_t cells) {
  constexpr std::size_t most_words = 4;
  // Words are joined from the right, since a unit belongs to the word before it.
  for (std::size_t first = words.size(); first-- > 0 && words.size() > cells;) {
    const std::size_t end =
        std::min(words.size(), first + std::min(most_words, words.size() - cells + 1));
    std::string title = words[first];
    std::size_t last = first;
    for (std::size_t next = first + 1; next < end; ++next) {
      title += ' ' + words[next];
      if (!is_known_title(title)) continue;
      words[first] = title;
      last = next;
    }
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(first + 1),
                words.begin() + static_cast<std::ptrdiff_t>(last + 1));
  }
  return words;
}

// Records which columns a line names. "read" and "write" do not count, since prose is full of them.
struct NamedColumns {
  bool address = false;
  bool operation = false;
  bool cycle = false;
  bool other_number = false;  // It names a size, or a stamp other than DRAMsim3's cycle.
};

NamedColumns columns_named_in(const Cells& titles) {
  using enum TraceColumn::Kind;
  const auto is_number_at = [&titles](std::size_t place) {
    return place < titles.size() && std::isdigit(static_cast<unsigned char>(titles[place][0])) != 0;
  };
  NamedColumns named;
  for (std::size_t place = 0; place < titles.size(); ++place) {
    const std::optional<TraceColumn> column = trace_column_titled(titles[place]);
    if (!column) continue;
    if (column->kind == address) named.address = true;
    if (column->kind == operation) named.operation = true;
    // "size 64" and "64 bytes" state a value, and name no column.
    const bool has_value = is_number_at(place + 1) || (place > 0 && is_number_at(place - 1));
    if (has_value || (column->kind != stamp && column->kind != size)) continue;
    const bool is_cycle = column->unit == 0 && !column->lacks_unit && !column->is_relative;
    (is_cycle ? named.cycle : named.other_number) = true;
  }
  return named;
}

bool reads_as_header(const Cells& titles, std::size_t cells) {
  if (titles.size() < 2) return false;
  const NamedColumns named = columns_named_in(titles);
  if (titles.size() != cells) {
    return named.address && named.operation && is_known_title(titles[0]) &&
           is_known_title(titles[1]);
  }
  return (named.address && named.operation) || std::ranges::all_of(titles, is_known_title) ||
         (cells > 2 && (named.address || named.operation) && named.other_number);
}

// A line without its comment marks, and without a label such as "Format:".
struct HeaderText {
  std::string text;
  bool is_comment = false;
};

HeaderText header_text_of(std::string_view line) {
  constexpr std::size_t longest_header = 4096;
  if (line.size() > longest_header) return {};
  std::string text = trimmed(line);
  const std::size_t marks = std::min(text.find_first_not_of("#/ \t"), text.size());
  text = without_comment(std::string_view(text).substr(marks));
  const std::size_t label = text.find_first_of(":=");
  if (label < text.find_first_of(cell_separators)) {
    const std::string before = text.substr(0, label);
    const NamedColumns named = columns_named_in(titles_between_blanks(before));
    if (!is_known_title(before) && !(named.address && named.operation)) text.erase(0, label + 1);
  }
  return {text, marks != 0};
}

Cells titles_between(std::string_view text, char separator) {
  Cells titles = split_cells(text, separator).value_or(Cells{});
  if (separator == '\t') std::erase(titles, "");
  return titles;
}

}  // namespace

std::optional<Cells> header_titles(std::string_view line, std::size_t cells, char separator) {
  const auto [text, is_comment] = header_text_of(line);
  for (const char each : cell_separators) {
    Cells titles = titles_between(text, each);
    const bool is_row_of_table = !is_comment && each == separator && titles.size() == cells;
    if (is_row_of_table || reads_as_header(titles, cells)) return titles;
  }
  Cells titles = with_titles_joined(titles_between_blanks(text), cells);
  return reads_as_header(titles, cells) ? std::optional(std::move(titles)) : std::nullopt;
}

std::optional<Cells> doubtful_header_titles(std::string_view line, std::size_t cells) {
  auto [text, is_comment] = header_text_of(line);
  const auto parts_titles = [](char letter) {
    return letter == '=' || cell_separators.find(letter) != std::string_view::npos;
  };
  std::ranges::replace_if(text, parts_titles, '\t');
  const Cells words = titles_between_blanks(text);
  Cells joined = with_titles_joined(words, cells);
  if (!is_comment) {
    // Titles of several words are set apart by more than one blank.
    Cells spaced = titles_between(boost::replace_all_copy(text, "  ", "\t"), '\t');
    if (spaced.size() == cells) return spaced;
    if (joined.size() == cells) return joined;
  }
  const NamedColumns named = columns_named_in(words);
  const bool casts_doubt =
      named.operation && (named.other_number || (named.address && !named.cycle));
  return casts_doubt ? std::optional(joined) : std::nullopt;
}

Cells listed_titles(std::string_view list) {
  if (list.find(',') == std::string_view::npos) return titles_between_blanks(std::string(list));
  return split_cells(list, ',').value_or(Cells{});
}

}  // namespace millrace
