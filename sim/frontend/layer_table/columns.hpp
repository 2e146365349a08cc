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
  stride_width,  // A table has this where it differs from the vertical stride.
  m,
  n,
  k,
  batch,  // The batch comes last, since it is no size of the layer.
};

// Says which column of a table holds what.
struct Columns {
  char separator = ',';
  Cells titles;
  std::map<Column, std::size_t> places;
  // Maps each column that changes the cost and is not modelled to the value that changes nothing.
  std::map<std::size_t, long double> neutral_values;

  bool reads(std::size_t place) const;
  // Returns a text such as "column 3 ('Channels')".
  std::string describe(std::size_t place) const;
};

// Counts the cells that are titles of a layer's sizes.
std::size_t known_titles(const Cells& cells);

// Finds the columns by their titles. A column is read by its place in SCALE-Sim's order only if its
// title is repeated or is the usual letter for that place, or, with `by_place`, is unknown.
Columns find_columns(const Cells& titles, char separator, bool by_place, const std::string& where,
                     std::vector<std::string>& warnings);

// Returns SCALE-Sim's titles for rows with this many numbers, or none if no form has as many.
Cells usual_titles(std::size_t numbers);

}  // namespace millrace
