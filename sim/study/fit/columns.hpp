#pragma once

#include <string>
#include <vector>

#include "sim/ir/workload_info.hpp"

namespace millrace {

// The fields of a row, apart from `params` and `set`. Each may also be a table's column.
inline const std::vector<std::string_view> plain_row_fields{
    "name", "group",  "workload", "bench",  "metric",      "scale",     "inverse", "measured",
    "unit", "source", "kind",     "fitted", "relative_to", "tolerance", "slow"};

// What a column of a table of measurements gives to each line's row.
struct TableColumn {
  enum class Role { ignored, field, param, setting, measured };

  Role role = Role::ignored;
  std::string key;   // A measured column has its metric here, or nothing if the row decides it.
  std::string unit;  // The header gives this for the cells that have none.
};

// Tells what a header means. `meaning` is the header itself, unless the user gave it another.
// `declared` holds the workload's parameters, as far as they are known.
TableColumn column_of(const std::string& header, const std::string& meaning,
                      const ParamValues& declared, bool is_of_bench);

// Tells whether a point of `bench` has this metric.
bool is_bench_metric(const std::string& metric);

}  // namespace millrace
