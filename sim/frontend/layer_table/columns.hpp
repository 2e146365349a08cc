#pragma once

#include <map>

#include "sim/io/files/cells.hpp"

namespace millrace {

enum class Column {
  name,
  height,
  width,
  filter_height,
  filter_width,
  channels,
  filters,
  stride,
  stride_width,  // where it differs from the stride down the height
  m,
  n,
  k,
  batch,  // the last, since it is no size of the layer
};

// Where a table keeps what.
struct Columns {
  char separator = ',';
  Cells titles;
  std::map<Column, std::size_t> places;
  // Columns that change the cost and are not modelled, each with the value that changes nothing.
  std::map<std::size_t, long double> neutral_values;

  bool reads(std::size_t place) const;
  // "column 3 ('Channels')"
  std::string describe(std::size_t place) const;
};

// How many of the cells name a column of numbers.
std::size_t known_titles(const Cells& cells);

// By their titles. A column is read by its place in SCALE-Sim's order only if its title is repeated
// or is the usual letter for that place; with `by_place`, also if its title is unknown.
Columns find_columns(const Cells& titles, char separator, bool by_place, const std::string& where,
                     std::vector<std::string>& warnings);

// SCALE-Sim's titles for rows of so many numbers, or none.
Cells usual_titles(std::size_t numbers);

}  // namespace millrace
