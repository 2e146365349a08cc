#include "sim/io/files/table_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t largest_table_file = 16U << 20U;
constexpr std::size_t most_title_lines = 100;

struct TextLine {
  std::string where;
  std::string text;
};

bool is_digit_at(std::string_view text, std::size_t place) {
  return place < text.size() && std::isdigit(static_cast<unsigned char>(text[place])) != 0;
}

std::vector<TextLine> lines_with_content(const std::filesystem::path& path) {
  TextFile file(path);
  file.limit_to(largest_table_file);
  std::vector<TextLine> lines;
  while (const std::optional<std::string_view> line = file.next_line()) {
    const std::string text = trimmed(*line);
    // Dashes are the rule under a header, as in Markdown, or cells without a value.
    if (text.find_first_not_of(",;|\t \"-:") == std::string::npos || text.starts_with("//"))
      continue;
    // A table's first column may be headed "#".
    if (text.starts_with('#') && (text.size() == 1 || cell_separators.find(text[1]) == text.npos))
      continue;
    lines.push_back({file.where(), std::string(*line)});
  }
  return lines;
}

// A quoted cell may go on over several lines. `next` moves past them all.
std::optional<Cells> take_cells(const std::vector<TextLine>& lines, std::size_t& next,
                                char separator) {
  constexpr std::size_t most_lines = 20;
  std::string text;
  for (const std::size_t end = std::min(lines.size(), next + most_lines); next < end;) {
    text += lines[next++].text + ' ';
    if (std::optional<Cells> cells = split_cells(text, separator)) return cells;
  }
  return std::nullopt;
}

bool has_number(const Cells& cells) {
  return std::ranges::any_of(cells,
                             [](const auto& cell) { return split_number(cell).has_value(); });
}

// Counts the columns if a header starts at this line: a line of words, above one with a number.
std::size_t columns_headed_at(const std::vector<TextLine>& lines, std::size_t place,
                              char separator) {
  const std::optional<Cells> header = take_cells(lines, place, separator);
  if (!header || has_number(*header)) return 0;
  const std::optional<Cells> below = take_cells(lines, place, separator);
  return below && has_number(*below) ? header->size() : 0;
}

// Returns the decimal mark that this number shows, if it shows one. "1,234" does not.
std::optional<char> shown_decimal_mark(std::string number) {
  std::erase_if(number, [](char c) { return c == '+' || c == '-' || c == ' ' || c == '\''; });
  const std::size_t first = number.find_first_of(".,");
  if (first == std::string::npos) return std::nullopt;
  const std::size_t last = number.find_last_of(".,");
  if (first != last && number[first] == number[last]) return number[last] == '.' ? ',' : '.';
  const bool may_group =
      first == last && first >= 1 && first <= 3 && number[0] != '0' && number.size() == last + 4;
  return may_group ? std::nullopt : std::optional(number[last]);
}

// Marks that group digits must each have three after them, unlike those of a date or a version.
bool groups_by_three(const std::string& number, char decimal_mark) {
  const std::size_t end =
      std::min(number.find_first_of(std::string("eE") + decimal_mark), number.size());
  for (std::size_t i = 1; i < number.size(); ++i) {
    if (i == end || std::string_view(".,' ").find(number[i]) == std::string_view::npos) continue;
    if (i > end || (end - i) % 4 != 0) return false;
  }
  return true;
}

}  // namespace

std::optional<NumberAndUnit> split_number(const std::string& text) {
  const auto is_one_of = [&text](std::string_view signs, std::size_t place) {
    return place < text.size() && signs.find(text[place]) != std::string_view::npos;
  };
  std::size_t end = is_one_of("+-", 0) ? 1 : 0;
  const std::size_t start = end;
  while (is_digit_at(text, end) || (is_one_of(".,' ", end) && is_digit_at(text, end + 1))) ++end;
  if (end == start) return std::nullopt;
  if (const std::size_t power = end + (is_one_of("+-", end + 1) ? 2 : 1);
      is_one_of("eE", end) && is_digit_at(text, power)) {
    for (end = power; is_digit_at(text, end);) ++end;
  }
  const std::string unit = trimmed(text.substr(end));
  if (unit.find_first_of(",;|\t") != std::string::npos) return std::nullopt;
  return NumberAndUnit{text.substr(0, end), unit};
}

TableFile::TableFile(const std::filesystem::path& path) {
  const std::vector<TextLine> text = lines_with_content(path);
  std::size_t next = 0;
  std::size_t columns = 0;
  for (std::size_t place = 0; place < std::min(text.size(), most_title_lines); ++place) {
    for (const char separator : cell_separators) {
      const std::size_t count = columns_headed_at(text, place, separator);
      if (count <= columns) continue;
      columns = count;
      next = place;
      separator_ = separator;
    }
  }
  if (columns == 0) {
    throw InputError(path.string(),
                     "expected a line that names the columns, above lines with numbers; commas, "
                     "semicolons, tabs or bars may separate the cells");
  }
  header_.where = text[next].where;
  header_.cells = *take_cells(text, next, separator_);
  while (next < text.size()) {
    const std::string& where = text[next].where;
    std::optional<Cells> cells = take_cells(text, next, separator_);
    if (!cells) throw InputError(where, "a quote is not closed");
    if (*cells == header_.cells) continue;
    if (cells->size() > columns) {
      throw InputError(where, fmt::format("got {} cells under a header of {}; a cell with a '{}' "
                                          "in it needs quotes",
                                          cells->size(), columns, separator_));
    }
    cells->resize(columns);
    lines_.push_back({where, std::move(*cells)});
  }
  find_decimal_mark();
}

void TableFile::find_decimal_mark() {
  std::set<char> shown;
  for (const Line& line : lines_) {
    for (const std::string& cell : line.cells) {
      const std::optional<NumberAndUnit> parts = split_number(cell);
      const std::optional<char> mark = parts ? shown_decimal_mark(parts->number) : std::nullopt;
      if (mark && groups_by_three(parts->number, *mark)) shown.insert(*mark);
    }
  }
  if (shown.size() == 1) decimal_mark_ = *shown.begin();
  if (shown.empty() && separator_ == ',') decimal_mark_ = '.';
}

std::string TableFile::plain(const Line& line, std::size_t column) const {
  const std::string& cell = line.cells[column];
  const std::optional<NumberAndUnit> parts = split_number(cell);
  if (!parts) return cell;
  std::string number = parts->number;
  std::optional<char> mark = shown_decimal_mark(number);
  if (!mark) mark = decimal_mark_;
  if (!mark && number.find_first_of(".,") != std::string::npos) {
    throw InputError(line.where + ": " + header_.cells[column],
                     fmt::format("the mark in '{}' may be a decimal one or group thousands; write "
                                 "the number without it, or with another count of decimals",
                                 cell));
  }
  if (!groups_by_three(number, mark.value_or('.'))) return cell;
  const char grouping = mark == ',' ? '.' : ',';
  std::erase_if(number, [grouping](char c) { return c == grouping || c == ' ' || c == '\''; });
  std::ranges::replace(number, ',', '.');
  return number + cell.substr(parts->number.size());
}

}  // namespace millrace
