#include "models/core/tensor_core_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace millrace {

Parameters TensorCoreModel::parameters() {
  Parameters list{
      {"units", param::Count{&units, 1, 64}, "Tensor cores. Each takes one block of a tile.",
       KeyRole{KeyScaling::hardware}},
      {"macs", param::Count{&macs, 1, 1U << 20U},
       "Multiply-accumulates of a unit in a cycle, at a `mac_rate` of 1.",
       KeyRole{KeyScaling::hardware}},
      {"instruction.m", param::Count{&instruction.m, 1, 1024},
       "Rows of one instruction's product. A partly empty one takes as long.", no_role},
      {"instruction.n", param::Count{&instruction.n, 1, 1024}, "Its columns.", no_role},
      {"instruction.k", param::Count{&instruction.k, 1, 1024}, "Its depth.", no_role},
      {"registers", param::Size{&registers, 4_B, 1_GiB},
       "The room of all units for 32-bit sums. A larger tile takes several passes over its "
       "operands.",
       no_role},
      {"tile_overhead", param::CycleCount{&tile_overhead, 0_cycles, Cycles{65536}},
       "What each tile takes besides its instructions: the units meet, and load their first "
       "fragments.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      clock_parameter(clock),
  };
  for (std::size_t type = 0; type < data_types.size(); ++type) {
    list.push_back({fmt::format("mac_rate.{}", data_types[type].name),
                    param::Real{&mac_rate[type], 0, 64},
                    "What this type multiplies `macs` by; 0 refuses the type.", no_role});
  }
  return list;
}

std::uint64_t TensorCoreModel::sums_of_a_unit() const {
  return registers.count() / size_of(DataType::f32).count() / units;
}

void TensorCoreModel::check() const {
  if (sums_of_a_unit() < instruction.m * instruction.n) {
    throw ParameterError(
        "registers",
        fmt::format(
            "{} B cannot hold the sums of one instruction for each unit; give at least {} B",
            registers.count(),
            size_of(DataType::f32, units * instruction.m * instruction.n).count()));
  }
  for (std::size_t type = 0; type < data_types.size(); ++type)
    check_mac_rate(fmt::format("mac_rate.{}", data_types[type].name), mac_rate[type]);
}

double TensorCoreModel::rate_of(const MatrixWork& work) const {
  return std::min(mac_rate[static_cast<std::size_t>(work.a)],
                  mac_rate[static_cast<std::size_t>(work.b)]);
}

double TensorCoreModel::full_rate(const MatrixWork& work) const {
  return static_cast<double>(units * macs) * rate_of(work);
}

bool TensorCoreModel::accepts(const Work& work) const {
  const auto* matrix = std::get_if<MatrixWork>(&work);
  return matrix != nullptr && rate_of(*matrix) > 0;
}

EngineCost TensorCoreModel::cost_in(Grid grid, const MatrixWork& work) const {
  const std::uint64_t rows = round_up(ceil_div(work.m, grid.rows), instruction.m);
  const std::uint64_t columns = round_up(ceil_div(work.n, grid.columns), instruction.n);
  const auto of_a_unit = static_cast<double>(ceil_div(work.batches, grid.batches) * rows * columns *
                                             round_up(work.k, instruction.k));
  const double cycles = std::ceil(of_a_unit / (static_cast<double>(macs) * rate_of(work)));

  // A pass over the depth makes as many sums as the registers hold. A square of them reads least.
  const std::uint64_t sums = sums_of_a_unit();
  const std::uint64_t side = std::uint64_t{1} << (std::bit_width(sums) - 1) / 2;
  const std::uint64_t pass_columns = std::min(columns, sums / std::min(rows, side));
  const std::uint64_t pass_rows = std::min(rows, sums / pass_columns);
  const Bytes weights =
      size_of(work.b, work.batches * work.k * work.n * ceil_div(work.m, pass_rows));
  return {.cycles = Cycles{static_cast<std::uint64_t>(cycles)} + tile_overhead,
          .read = size_of(work.a, work.batches * work.m * work.k * ceil_div(work.n, pass_columns)) +
                  weights,
          .weights = weights};
}

EngineCost TensorCoreModel::cost(const Work& work) const {
  const auto& matrix = std::get<MatrixWork>(work);
  std::optional<EngineCost> best;
  for (std::uint64_t batches = 1; batches <= std::min(units, matrix.batches); ++batches) {
    for (std::uint64_t rows = 1; rows * batches <= units; ++rows) {
      const EngineCost each = cost_in({batches, rows, units / (rows * batches)}, matrix);
      if (!best || std::tie(each.cycles, each.read) < std::tie(best->cycles, best->read))
        best = each;
    }
  }
  best->read += matrix.addend;
  if (!matrix.keeps_sums)
    best->written = size_of(matrix.result, matrix.batches * matrix.m * matrix.n);
  return *best;
}

// One row of instructions keeps all units busy.
EngineModel::Granules TensorCoreModel::granules() const {
  return {.m = instruction.m, .k = instruction.k, .n = instruction.n * units};
}

std::uint64_t TensorCoreModel::peak_macs_per_cycle() const {
  return static_cast<std::uint64_t>(
      std::ceil(static_cast<double>(units * macs) * std::ranges::max(mac_rate)));
}

std::string TensorCoreModel::summary() const {
  return fmt::format("{} tensor cores of {} MACs", units, macs);
}

}  // namespace millrace
