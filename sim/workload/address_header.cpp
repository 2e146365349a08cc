#include "sim/workload/address_header.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "sim/input/text_file.hpp"
#include "sim/workload/address_columns.hpp"

namespace millrace {
namespace {

bool is_known_title(std::string_view title) {
  return trace_column_titled(title).has_value();
}

bool is_address_title(std::string_view title) {
  const std::optional<TraceColumn> column = trace_column_titled(title);
  return column && column->kind == TraceColumn::Kind::address;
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
  // From the right, since a unit belongs to the word before it.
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

// "read" and "write" do not count, since prose about a trace is full of them.
std::size_t kinds_named_in(const Cells& titles) {
  using enum TraceColumn::Kind;
  std::set<TraceColumn::Kind> kinds;
  for (const std::string& title : titles) {
    if (const std::optional<TraceColumn> column = trace_column_titled(title)) {
      kinds.insert(column->kind);
    }
  }
  for (const TraceColumn::Kind kind : {write_flag, read_flag, skipped}) kinds.erase(kind);
  return kinds.size();
}

bool reads_as_header(const Cells& titles, std::size_t cells) {
  if (titles.size() < 2) return false;
  const bool fits = titles.size() == cells;
  if (kinds_named_in(titles) >= 2) {
    return fits || (is_known_title(titles[0]) && is_known_title(titles[1]));
  }
  return fits && (is_address_title(titles[0]) || std::ranges::all_of(titles, is_known_title));
}

}  // namespace

std::optional<Cells> header_titles(std::string_view line, std::size_t cells, char separator) {
  constexpr std::size_t longest_header = 4096;
  if (line.size() > longest_header) return std::nullopt;
  std::string text = trimmed(line);
  const std::size_t marks = std::min(text.find_first_not_of("#/ \t"), text.size());
  text = without_comment(std::string_view(text).substr(marks));
  // A label such as "Format:" may come first.
  const std::size_t colon = text.find(':');
  if (colon < text.find_first_of(cell_separators) && !is_known_title(text.substr(0, colon))) {
    text.erase(0, colon + 1);
  }
  for (const char each : cell_separators) {
    Cells titles = split_cells(text, each).value_or(Cells{});
    if (each == '\t') std::erase(titles, "");
    const bool is_row_of_table = marks == 0 && each == separator && titles.size() == cells;
    if (is_row_of_table || reads_as_header(titles, cells)) return titles;
  }
  Cells titles = with_titles_joined(titles_between_blanks(text), cells);
  return reads_as_header(titles, cells) ? std::optional(std::move(titles)) : std::nullopt;
}

Cells listed_titles(std::string_view list) {
  if (list.find(',') == std::string_view::npos) return titles_between_blanks(std::string(list));
  return split_cells(list, ',').value_or(Cells{});
}

}  // namespace millrace
