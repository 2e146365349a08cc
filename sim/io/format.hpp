#pragma once

#include <string>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// These functions round an amount for people to read, to three or four digits with a unit.
std::string rounded(double value);
std::string rounded(Bytes bytes);
std::string rounded(Time time);
std::string rounded_count(std::uint64_t count);
std::string rounded_energy(double picojoules);
std::string percent(double part, double whole);
// Groups the digits in threes, as in "4,089,184,256".
std::string grouped(std::uint64_t count);
// Breaks the text into lines that fit a terminal.
std::string wrapped(const std::string& text);

// A table for the terminal. The first `text_columns` are aligned left, and the others right.
class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row header, std::size_t text_columns = 1)
      : rows_{std::move(header)}, text_columns_(text_columns) {}

  void add(Row row);
  // Makes one of the later columns a column of text too.
  void align_left(std::size_t column) { further_text_column_ = column; }
  // Writes the first `columns`. The text is empty if the table has only its header.
  std::string text(std::size_t columns = std::string::npos) const;

 private:
  std::vector<Row> rows_;
  std::size_t text_columns_;
  std::size_t further_text_column_ = std::string::npos;
};

}  // namespace millrace
