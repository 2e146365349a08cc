#pragma once

#include "sim/ir/tensor.hpp"
#include "sim/machine/compile_params.hpp"

namespace millrace {

// Rows and columns of a stage, as it lies in memory.
struct StageBox {
  std::uint64_t row, rows, column, columns;

  bool operator==(const StageBox&) const = default;
};

// Lists the tiles of a stage, row after row.
std::vector<StageBox> tiles_of(std::uint64_t rows, std::uint64_t columns, std::uint64_t side);

// What all the lanes load together in one step of a job. No run of it is longer than a box's row.
using LoadTask = std::vector<StageBox>;

// Cuts the job that fills a stage of `rows` x `columns` elements into tasks. Tiles at the edges
// are smaller, and the last task may leave lanes idle.
std::vector<LoadTask> load_tasks(std::uint64_t rows, std::uint64_t columns, DataType dtype,
                                 LoadPattern pattern, const LoaderChoices& loader);

}  // namespace millrace
