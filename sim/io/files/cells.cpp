#include "sim/io/files/cells.hpp"

#include <algorithm>

#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

bool is_grouped_by(std::string_view text, char mark) {
  const std::size_t first = text.find(mark);
  if (first == 0 || first > 3 || (text.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_mark = i >= first && (i - first) % 4 == 0;
    if (is_mark ? text[i] != mark : std::isdigit(static_cast<unsigned char>(text[i])) == 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Cells> split_cells(std::string_view row, char separator) {
  Cells cells(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (is_quoted && row.substr(i, 2) == "\"\"") {
      cells.back() += row[++i];
    } else if (row[i] == '"' && (is_quoted || trimmed(cells.back()).empty())) {
      is_quoted = !is_quoted;
    } else if (row[i] == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += row[i];
    }
  }
  if (is_quoted) return std::nullopt;
  for (std::string& cell : cells) cell = trimmed(cell);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string_view without_comment(std::string_view text) {
  return text.substr(0, std::min(text.find('#'), text.find("//")));
}

std::optional<long double> cell_number(std::string cell, char separator) {
  if (cell.size() <= 7 && cell.ends_with("000") &&
      (is_grouped_by(cell, '.') || (separator != ',' && is_grouped_by(cell, ',')))) {
    return std::nullopt;
  }
  for (const char mark : {',', ' ', '\''}) {
    if (is_grouped_by(cell, mark)) std::erase(cell, mark);
  }
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell);
}

}  // namespace millrace
