#pragma once

#include "sim/io/files/text_file.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// Reads a SCALE-Sim table of convolutions or matrix products: one operation a row, run in order.
std::unique_ptr<Workload> read_layer_table(TextFile file, const std::string& name,
                                           const std::vector<std::string>& params);

}  // namespace millrace
