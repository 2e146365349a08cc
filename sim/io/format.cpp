#include "sim/io/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// Each unit is a thousand of the one before.
std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; value >= 999.95 && unit + 1 != units.end(); ++unit) value /= 1000;
  return (unit == units.begin() ? fmt::format("{:.0f}", value) : rounded(value)).append(*unit);
}

std::size_t width_of(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char c) { return (c & 0xC0U) != 0x80U; });
}

}  // namespace

std::string rounded(double value) {
  if (value == 0) return "0";
  return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : value < 999.95 ? 1 : 0);
}

std::string rounded(Bytes bytes) {
  return scaled(bytes.real(), {" B", " KB", " MB", " GB", " TB"});
}
std::string rounded(Time time) {
  return scaled(time.real(), {" ps", " ns", " us", " ms", " s"});
}

std::string rounded_count(std::uint64_t count) {
  return scaled(static_cast<double>(count), {"", " K", " M", " G", " T", " P"});
}

std::string rounded_energy(double picojoules) {
  return scaled(picojoules, {" pJ", " nJ", " uJ", " mJ", " J"});
}

std::string percent(double part, double whole) {
  const double share = whole == 0 ? 0 : 100 * part / whole;
  return share > 0 && share < 0.5 ? "<1%" : fmt::format("{:.0f}%", share);
}

std::string grouped(std::uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string wrapped(const std::string& text) {
  constexpr std::size_t width = 100;
  std::string lines = text + '\n';
  for (std::size_t start = 0; lines.size() - start > width + 1;) {
    const std::size_t space = lines.rfind(' ', start + width);
    if (space == std::string::npos || space < start) break;
    lines[space] = '\n';
    start = space + 1;
  }
  return lines;
}

void Table::add(Row row) {
  for (std::string& cell : row) cell = printable(cell);
  rows_.push_back(std::move(row));
}

std::string Table::text(std::size_t columns) const {
  if (rows_.size() == 1) return "";
  std::vector<std::size_t> widths;
  for (const Row& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text = "\n";
  for (const Row& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < std::min(row.size(), columns); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line +=
          (i < text_columns_ || i == further_text_column_ ? row[i] + padding : padding + row[i]) +
          "  ";
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace millrace
