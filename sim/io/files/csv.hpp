#pragma once

#include <ostream>

#include "sim/io/json/json.hpp"

namespace millrace {

// The keys of an object.
void write_csv_header(std::ostream& out, const Json& row);
// Its values. Text is quoted and never taken for a formula; null is an empty cell.
void write_csv_row(std::ostream& out, const Json& row);

}  // namespace millrace
