#pragma once

#include <filesystem>
#include <vector>

#include "sim/io/json/node.hpp"

namespace millrace {

// Turns the lines of a CSV file into rows as a JSON file has them: one for each measured cell.
// `entry` has the fields that they share, and may have `columns` and `where`. Its workload must
// hold from the working folder. A row keeps the `config` of its line, if there is such a column.
std::vector<Node> rows_of_table(const std::filesystem::path& file, const Node& entry);

// Makes rows of the bandwidth and the latency of each point in the JSON that `bench` wrote.
std::vector<Node> rows_of_bench_json(const Node& document);

}  // namespace millrace
