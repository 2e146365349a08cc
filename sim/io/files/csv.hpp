#pragma once

#include <ostream>

#include "sim/io/json/json.hpp"

namespace millrace {

// Writes the keys of the object `row` as a header line.
void write_csv_header(std::ostream& out, const Json& row);
// Writes the values of the object `row`. Text is quoted so that no spreadsheet takes it for a
// formula, and null is an empty cell.
void write_csv_row(std::ostream& out, const Json& row);

}  // namespace millrace
