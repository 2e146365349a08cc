#pragma once

#include <string>

#include "sim/workload/layer_table/columns.hpp"

namespace millrace {

// How many cells a layer's row has, without those of a comment at its end.
std::size_t cells_before_comment(const Cells& cells, const Columns& columns);

// Throws an InputError if a separator within a cell may have moved the sizes to other columns.
void check_cell_count(const Cells& cells, const Columns& columns, const std::string& where);

// Throws an InputError if a column that is not modelled would change the layer's cost.
void check_neutral_values(const Cells& cells, const Columns& columns, const std::string& where);

}  // namespace millrace
