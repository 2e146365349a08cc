#pragma once

#include <string>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// For people: three or four digits, with a unit.
std::string rounded(double value);
std::string rounded(Bytes bytes);
std::string rounded(Time time);
std::string rounded_count(std::uint64_t count);
std::string rounded_energy(double picojoules);
std::string percent(double part, double whole);
// "4,089,184,256"
std::string grouped(std::uint64_t count);
// Cut into lines for a terminal.
std::string wrapped(const std::string& text);

// Aligned columns: the first `text_columns` to the left, the others to the right.
class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row header, std::size_t text_columns = 1)
      : rows_{std::move(header)}, text_columns_(text_columns) {}

  void add(Row row);
  // Nothing if it has only its header.
  std::string text() const;

 private:
  std::vector<Row> rows_;
  std::size_t text_columns_;
};

}  // namespace millrace
