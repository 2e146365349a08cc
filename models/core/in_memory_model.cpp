#include "models/core/in_memory_model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace {
namespace {

// `count` parts, each of which switches on `size` rows or columns.
struct ArrayParts {
  std::uint64_t count, size;
};

// Cuts `extent` into whole parts, and a remainder that is rounded up to the granule.
std::array<ArrayParts, 2> cut_to_granules(std::uint64_t extent, std::uint64_t piece,
                                          std::uint64_t granule) {
  const std::uint64_t rest = extent % piece;
  return {{{extent / piece, piece}, {rest == 0 ? 0U : 1U, round_up(rest, granule)}}};
}

}  // namespace

Parameters InMemoryModel::parameters() {
  return {
      {"rows", param::Count{&rows, 1, 65536}, "Inputs of the array.",
       KeyRole{KeyScaling::hardware}},
      {"columns", param::Count{&columns, 1, 65536}, "Outputs of the array.",
       KeyRole{KeyScaling::hardware}},
      {"cell_bits", param::Count{&cell_bits, 1, 64},
       "Bits of a weight that one cell holds. A wider weight takes several columns.", no_role},
      {"input_bits", param::Count{&input_bits, 1, 64},
       "Bits of each input that enter in a cycle; 1 is bit-serial.", KeyRole{KeyScaling::hardware}},
      {"results", param::Count{&results, 1, 65536}, "Sums that leave the array in a cycle.",
       KeyRole{KeyScaling::hardware}},
      {"row_granule", param::Count{&row_granule, 1, 65536},
       "Rows are switched on, and written, in groups of so many.", no_role},
      {"column_granule", param::Count{&column_granule, 1, 65536}, "The same for columns.", no_role},
      {"replicas", param::Count{&replicas, 1, 64},
       "The most copies of a small layer's weights along the diagonal, each with its own input.",
       no_role},
      {"weight_sets", param::Count{&weight_sets, 1, 1024},
       "Sets of weights that the array holds. A deeper reduction keeps 32-bit sums in L1.",
       no_role},
      {"reload_width", param::Width{&reload_width}, "Weights written into the array in a cycle.",
       KeyRole{.scaling = KeyScaling::hardware, .scaling_order = 1}},
      {"overlap_reload", param::Flag{&overlap_reload},
       "Whether half of the sets are written while the others compute.", no_role},
      clock_parameter(clock),
  };
}

void InMemoryModel::check() const {
  const auto check_side = [](const char* key, std::uint64_t side, std::uint64_t granule) {
    if (side % granule != 0) {
      throw ParameterError(key, fmt::format("{} does not divide the array's {}", granule, side));
    }
  };
  check_side("row_granule", rows, row_granule);
  check_side("column_granule", columns, column_granule);
  if (overlap_reload && weight_sets == 1) {
    throw ParameterError("overlap_reload", "it needs at least 2 weight_sets");
  }
}

std::uint64_t InMemoryModel::cells_of_a_weight(DataType type) const {
  return ceil_div(info(type).bits, cell_bits);
}

// One pass's sums leave while the next one's bits enter.
std::uint64_t InMemoryModel::pass_cycles(DataType input, std::uint64_t active_columns) const {
  return std::max(ceil_div(info(input).bits, input_bits), ceil_div(active_columns, results));
}

std::uint64_t InMemoryModel::reload_cycles(std::uint64_t cells) const {
  return ceil_div(cells * cell_bits, 8 * reload_width.count());
}

// Copies save passes but take longer to write, so the best number depends on the tile.
EngineCost InMemoryModel::cost(const Work& work) const {
  const auto& matrix = std::get<MatrixWork>(work);
  const std::uint64_t most =
      std::min({replicas, matrix.m, rows / row_granule, columns / column_granule});
  EngineCost best = cost_with(matrix, 1);
  for (std::uint64_t copies = 2; copies <= most; ++copies) {
    const EngineCost cost = cost_with(matrix, copies);
    if (cost.cycles < best.cycles) best = cost;
  }
  return best;
}

// Each copy has a block of the array. A fold is as much of the weights as fits that block.
EngineCost InMemoryModel::cost_with(const MatrixWork& work, std::uint64_t copies) const {
  const std::uint64_t block_rows = rows / copies / row_granule * row_granule;
  const std::uint64_t block_columns = columns / copies / column_granule * column_granule;
  const std::uint64_t width = work.n * cells_of_a_weight(work.b);
  const std::uint64_t passes = ceil_div(work.m, copies);

  std::uint64_t computing = 0;
  std::uint64_t reloading = 0;
  for (const ArrayParts across : cut_to_granules(width, block_columns, column_granule)) {
    for (const ArrayParts down : cut_to_granules(work.k, block_rows, row_granule)) {
      const std::uint64_t folds = work.batches * across.count * down.count;
      computing += folds * passes * pass_cycles(work.a, copies * across.size);
      reloading += folds * reload_cycles(copies * down.size * across.size);
    }
  }
  const std::uint64_t depth_folds = ceil_div(work.k, block_rows);
  const std::uint64_t column_folds = ceil_div(width, block_columns);
  const std::uint64_t reloads_of_a_sum =
      ceil_div(depth_folds, overlap_reload ? weight_sets / 2 : weight_sets);
  // The weight sets take turns, so the shorter activity is hidden except for one turn's share.
  const std::uint64_t turns = overlap_reload ? work.batches * column_folds * reloads_of_a_sum : 1;
  const auto [shorter, longer] = std::minmax(computing, reloading);

  const std::uint64_t outputs = work.batches * work.m * work.n;
  const Bytes sums = size_of(DataType::i32, outputs * (reloads_of_a_sum - 1));
  const Bytes weights = size_of(work.b, work.batches * work.k * work.n * copies);
  return {.cycles = Cycles{longer + ceil_div(shorter, turns)},
          .read = size_of(work.a, work.batches * work.m * work.k * column_folds) + weights +
                  work.addend + sums,
          .written = size_of(work.result, outputs) + sums,
          .scratch = reloads_of_a_sum == 1
                         ? 0_B
                         : size_of(DataType::i32, work.m * std::min(work.n, block_columns)),
          .weights = weights};
}

double InMemoryModel::full_rate(const MatrixWork& work) const {
  return static_cast<double>(rows * columns) /
         static_cast<double>(cells_of_a_weight(work.b) * pass_cycles(work.a, columns));
}

// A pass over fewer columns may round better than one over all, so this does not round.
double InMemoryModel::least_cycles(const Work& work) const {
  const auto& matrix = std::get<MatrixWork>(work);
  const auto cells = static_cast<double>(cells_of_a_weight(matrix.b));
  const double pass = std::max(static_cast<double>(ceil_div(info(matrix.a).bits, input_bits)),
                               static_cast<double>(columns) / static_cast<double>(results));
  const double computing =
      static_cast<double>(macs_of(work)) * cells * pass / static_cast<double>(rows * columns);
  if (matrix.is_later_tile) return computing;
  const double bits = static_cast<double>(matrix.batches * matrix.k * matrix.n) * cells *
                      static_cast<double>(cell_bits);
  return std::max(computing, bits / 8 / reload_width.real());
}

// The peak is for 8-bit operands.
std::uint64_t InMemoryModel::peak_macs_per_cycle() const {
  return ceil_div(rows * columns,
                  cells_of_a_weight(DataType::i8) * pass_cycles(DataType::i8, columns));
}

std::string InMemoryModel::summary() const {
  return fmt::format("in-memory {} x {}", rows, columns);
}

}  // namespace millrace
