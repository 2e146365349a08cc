#include "models/core/systolic_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace millrace {
namespace {

constexpr Bytes partial_sum_size = 4_B;
constexpr std::array<std::string_view, 3> dataflow_names{"ws", "os", "is"};

}  // namespace

Parameters SystolicModel::parameters() {
  Parameters list{
      {"rows", param::Count{&rows, 1, 65536}, "Rows of cells.", KeyRole{KeyScaling::hardware}},
      {"columns", param::Count{&columns, 1, 65536}, "Columns of cells.",
       KeyRole{KeyScaling::hardware}},
      {"arrays", param::Count{&arrays, 1, 64},
       "Arrays of that size. They share out a tile's folds or, for `ws` and `is` where that is "
       "faster, each fold's stream.",
       KeyRole{KeyScaling::hardware}},
      {"dataflow", param::Choice{&dataflow, {dataflow_names.begin(), dataflow_names.end()}},
       "What stays in the array: weights, outputs or inputs.", no_role},
      {"overlap_folds", param::Flag{&overlap_folds},
       "Whether a fold fills while the one before drains.", no_role},
      {"counting", param::Choice{&counting, {"auto", "elapsed", "scale_sim"}},
       "`elapsed` counts the cycles that pass. `scale_sim` gives SCALE-Sim's count: no folds "
       "overlap, an operation takes one cycle less, and its tiles add up to that. `auto` is "
       "`scale_sim` if `overlap_folds` is false.",
       no_role},
      {"pack_groups", param::Flag{&pack_groups},
       "Whether small groups of a convolution share a fold, along its diagonal. It counts for `ws` "
       "with `overlap_folds`.",
       no_role},
      {"pack_taps", param::Flag{&pack_taps},
       "Whether a fold of `ws` or `is` may hold channels of several taps of a convolution. With "
       "`false`, each tap's channels are folded by themselves.",
       no_role},
      {"instruction_length", param::Count{&instruction_length, 0, 1U << 20U},
       "The most vectors that one instruction streams, and with `ws` only from one row of a "
       "convolution's output. 0: one instruction streams a whole fold.",
       no_role},
      {"issue_interval", param::Count{&issue_interval, 1, 65536},
       "The least cycles from one instruction to the next.", no_role},
      {"weight_width", param::Size{&weight_width, 0_B, 1_GiB},
       "The weights that each array takes in a cycle: into a fold with `ws`, and as a stream with "
       "`os` and `is`. 0: `ws` takes a row of any type, and a stream is not held up.",
       KeyRole{.scaling = KeyScaling::hardware, .scaling_order = 1}},
      {"partial_sums", param::Choice{&partial_sums, {"accumulator", "l1"}},
       "Where 32-bit sums wait between the folds of a `ws` or `is` reduction.", no_role},
      {"accumulator", param::Size{&accumulator, 4_B, 1_GiB},
       "The engine's own room for partial sums. A longer stream is cut into passes that fit.",
       no_role},
      clock_parameter(clock),
  };
  for (std::size_t type = 0; type < data_types.size(); ++type) {
    list.push_back({fmt::format("mac_rate.{}", data_types[type].name),
                    param::Real{&mac_rate[type], 0, 64},
                    "Multiply-accumulates of a cell in a cycle; 0 refuses the type.", no_role});
  }
  return list;
}

void SystolicModel::check() const {
  const Bytes one_row = partial_sum_size * columns;
  if (partial_sums == PartialSums::accumulator && accumulator < one_row) {
    throw ParameterError("accumulator",
                         fmt::format("{} B cannot hold a sum for each of {} columns; give at least "
                                     "{} B",
                                     accumulator.count(), columns, one_row.count()));
  }
  for (std::size_t type = 0; type < data_types.size(); ++type) {
    check_mac_rate(fmt::format("mac_rate.{}", data_types[type].name), mac_rate[type]);
  }
}

double SystolicModel::rate_of(const MatrixWork& work) const {
  return std::min(mac_rate[static_cast<std::size_t>(work.a)],
                  mac_rate[static_cast<std::size_t>(work.b)]);
}

// The vectors that enter in a cycle. Unless weights stay in the array, each has a weight for every
// cell along one side.
double SystolicModel::stream_rate(const MatrixWork& work) const {
  if (weight_width == 0_B || dataflow == Dataflow::ws) return rate_of(work);
  const Bytes vector = size_of(work.b, dataflow == Dataflow::os ? columns : rows);
  return std::min(rate_of(work), weight_width.real() / vector.real());
}

// What it takes to shift a fold in or out. A fold that is partly empty takes as long.
std::uint64_t SystolicModel::shift_cycles(const MatrixWork& work) const {
  if (weight_width == 0_B || dataflow != Dataflow::ws) return rows;
  return beats(size_of(work.b, rows * columns), weight_width).count();
}

double SystolicModel::least_cycles(const Work& work) const {
  const auto& matrix = std::get<MatrixWork>(work);
  const auto cells = static_cast<double>(arrays * rows * columns);
  double cycles = static_cast<double>(macs_of(work)) / cells / stream_rate(matrix);
  // Every weight must enter once. A later tile may use those of an earlier one.
  if (dataflow == Dataflow::ws && !matrix.is_later_tile) {
    const double folds = static_cast<double>(matrix.batches * matrix.k * matrix.n) / cells;
    cycles = std::max(cycles, folds * static_cast<double>(shift_cycles(matrix)));
  }
  return counts_whole_operations() ? std::max(cycles - 1, 0.0) : cycles;
}

bool SystolicModel::accepts(const Work& work) const {
  const auto* matrix = std::get_if<MatrixWork>(&work);
  return matrix != nullptr && rate_of(*matrix) > 0;
}

EngineCost SystolicModel::cost(const Work& work) const {
  const auto& matrix = std::get<MatrixWork>(work);
  EngineCost cost =
      dataflow == Dataflow::os ? output_stationary_cost(matrix) : operand_stationary_cost(matrix);
  cost.read += matrix.addend;
  if (!matrix.keeps_sums)
    cost.written += size_of(matrix.result, matrix.batches * matrix.m * matrix.n);
  return cost;
}

EngineCost SystolicModel::output_stationary_cost(const MatrixWork& work) const {
  const std::uint64_t row_folds = ceil_div(work.m, rows);
  const std::uint64_t column_folds = ceil_div(work.n, columns);
  const Bytes weights = size_of(work.b, work.batches * work.k * work.n * row_folds);
  return {
      .cycles = cycles_of({}, {ceil_div(work.batches * row_folds * column_folds, arrays), work.k},
                          work, rows + columns - 2),
      .read = size_of(work.a, work.batches * work.m * work.k * column_folds) + weights,
      .weights = weights,
  };
}

// Input stationary is weight stationary with the operands swapped.
EngineCost SystolicModel::operand_stationary_cost(const MatrixWork& work) const {
  const bool holds_b = dataflow == Dataflow::ws;
  const std::uint64_t stream = holds_b ? work.m : work.n;
  const std::uint64_t held = holds_b ? work.n : work.m;
  const std::uint64_t depth_folds =
      pack_taps ? ceil_div(work.k, rows) : work.taps * ceil_div(work.k / work.taps, rows);
  const std::uint64_t column_folds = ceil_div(held, columns);
  const std::uint64_t folds =
      ceil_div(work.batches, groups_in_a_fold(work)) * depth_folds * column_folds;

  const bool in_l1 = partial_sums == PartialSums::l1;
  const Bytes sums_of_a_row = partial_sum_size * std::min(held, columns);
  const std::uint64_t pass =
      depth_folds == 1 || in_l1 ? stream : accumulator.count() / sums_of_a_row.count();
  const std::uint64_t passes = ceil_div(stream, pass);
  const std::uint64_t last_pass = stream - pass * (passes - 1);

  const auto shared_out = [&](std::uint64_t fold_ways, std::uint64_t stream_ways) {
    const std::uint64_t own = ceil_div(folds, fold_ways);
    return cycles_of({own * (passes - 1), ceil_div(pass, stream_ways)},
                     {own, ceil_div(last_pass, stream_ways)}, work,
                     shift_cycles(work) + rows + columns - 2);
  };
  const Cycles by_folds = shared_out(arrays, 1);
  const Cycles by_streams = arrays == 1 ? by_folds : shared_out(1, arrays);
  // Arrays that share a stream each load the fold.
  const std::uint64_t loads = by_streams < by_folds ? passes * arrays : passes;

  const Bytes streamed =
      size_of(holds_b ? work.a : work.b, work.batches * stream * work.k * column_folds);
  const Bytes loaded = size_of(holds_b ? work.b : work.a, work.batches * work.k * held * loads);
  EngineCost cost{
      .cycles = std::min(by_folds, by_streams),
      .read = streamed + loaded,
      .weights = holds_b ? loaded : streamed,
  };
  if (in_l1 && depth_folds > 1) {
    cost.written = partial_sum_size * (work.batches * stream * held * (depth_folds - 1));
    cost.read += cost.written;
    cost.scratch = sums_of_a_row * stream;
  }
  return cost;
}

std::uint64_t SystolicModel::groups_in_a_fold(const MatrixWork& work) const {
  if (!work.batches_are_groups || !pack_groups || !overlaps_folds() || dataflow != Dataflow::ws)
    return 1;
  const std::uint64_t depth = pack_taps ? work.k : work.k / work.taps;
  return std::max<std::uint64_t>(1, std::min(rows / depth, columns / work.n));
}

SystolicModel::Streaming SystolicModel::streaming(std::uint64_t stream,
                                                  const MatrixWork& work) const {
  const auto instruction = [this,
                            rate = stream_rate(work)](std::uint64_t vectors) -> std::uint64_t {
    const auto cycles = static_cast<std::uint64_t>(std::ceil(static_cast<double>(vectors) / rate));
    return vectors == 0 ? 0 : std::max(cycles, issue_interval);
  };
  if (instruction_length == 0 || stream == 0) return {instruction(stream), instruction(stream)};

  const auto line = [&](std::uint64_t vectors) {
    return vectors / instruction_length * instruction(instruction_length) +
           instruction(vectors % instruction_length);
  };
  const bool streams_pixels = dataflow == Dataflow::ws && work.height * work.width > 1;
  const std::uint64_t width = streams_pixels ? work.width : stream;
  return {stream / width * line(width) + line(stream % width),
          instruction((stream - 1) % width % instruction_length + 1)};
}

Cycles SystolicModel::cycles_of(Folds leading, Folds last, const MatrixWork& work,
                                std::uint64_t fill_and_drain) const {
  const Streaming of_leading = streaming(leading.stream, work);
  const Streaming of_last = streaming(last.stream, work);
  if (!overlaps_folds()) {
    const std::uint64_t total = leading.count * (of_leading.all + fill_and_drain) +
                                last.count * (of_last.all + fill_and_drain);
    // SCALE-Sim reports the number of an operation's last cycle, counting from zero.
    const bool loses_one = counts_whole_operations() && !work.is_later_tile;
    return Cycles{std::max<std::uint64_t>(total - (loses_one ? 1 : 0), 1)};
  }
  // Shifting a fold in or out overlaps the instruction before it. The last fold's drain is exposed,
  // unless the next tile continues its sums.
  const auto fold = [shift = shift_cycles(work)](Streaming each) {
    return each.all + std::max(each.last_instruction, shift) - each.last_instruction;
  };
  return Cycles{leading.count * fold(of_leading) + (last.count - 1) * fold(of_last) +
                (work.keeps_sums ? fold(of_last) : of_last.all + fill_and_drain)};
}

Bytes SystolicModel::room_for_sums() const {
  return dataflow != Dataflow::os && partial_sums == PartialSums::accumulator ? accumulator : 0_B;
}

EngineModel::Granules SystolicModel::granules() const {
  if (dataflow == Dataflow::os) return {.m = rows, .n = columns};
  if (dataflow == Dataflow::ws) return {.k = rows, .n = columns};
  return {.m = columns, .k = rows};
}

std::uint64_t SystolicModel::peak_macs_per_cycle() const {
  return static_cast<std::uint64_t>(
      std::ceil(static_cast<double>(arrays * rows * columns) * std::ranges::max(mac_rate)));
}

std::string SystolicModel::summary() const {
  return fmt::format("systolic {}{} x {}, {}", arrays == 1 ? "" : fmt::format("{} of ", arrays),
                     rows, columns, dataflow_names[static_cast<std::size_t>(dataflow)]);
}

}  // namespace millrace
