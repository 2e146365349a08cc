#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/frontend/layer_table/read_rows.hpp"

namespace millrace {

// Returns whether the name is "Total" or the like, which no layer has.
bool is_named_total(const std::string& name);

// Removes the rows whose values and names both show them to be totals. Where only one of the two
// does, `runs_doubtful` decides, and without it this throws an InputError.
void remove_totals(std::vector<LayerRow>& rows, std::optional<bool> runs_doubtful,
                   std::vector<std::string>& warnings);

}  // namespace millrace
