#include "models/core/systolic_model.hpp"
#include "models/core/vector_model.hpp"
#include "tests/models/core/product.hpp"
#include "tests/support/testing.hpp"

namespace millrace {
namespace {

using test::product;

SystolicModel array_of(std::uint64_t rows, std::uint64_t columns, Dataflow dataflow,
                       bool overlaps = true) {
  SystolicModel model;
  model.rows = rows;
  model.columns = columns;
  model.dataflow = dataflow;
  model.overlap_folds = overlaps;
  return model;
}

TEST_CASE("systolic: one tile takes its fill and stream and drain") {
  // The last of 4 operands enters in cycle 4 and is 3 + 3 cells from the far corner.
  CHECK(array_of(4, 4, Dataflow::os).cost(product(4, 4, 4)).cycles == 10_cycles);
  // Before that, 4 cycles shift the stationary operand in.
  CHECK(array_of(4, 4, Dataflow::ws).cost(product(4, 4, 4)).cycles == 14_cycles);
  CHECK(array_of(4, 4, Dataflow::is).cost(product(4, 4, 9)).cycles == 19_cycles);
}

TEST_CASE("systolic: overlapped folds pay fill and drain once") {
  const SystolicModel array = array_of(8, 4, Dataflow::ws);
  // 3 x 2 folds, and a fill and drain of 2 x 8 + 4 - 2.
  CHECK(array.cost(product(100, 17, 5)).cycles == Cycles{6 * 100 + 18});
  // A stream of 2 cannot hide the 8 cycles that the next fold's weights take.
  CHECK(array.cost(product(2, 17, 5)).cycles == Cycles{5 * 8 + 2 + 18});
  CHECK(array_of(8, 4, Dataflow::os).cost(product(17, 100, 5)).cycles == Cycles{6 * 100 + 10});
}

TEST_CASE("systolic: weights enter no faster than their width allows") {
  const auto cycles = [](Dataflow dataflow, Bytes width, const MatrixWork& work) {
    SystolicModel array = array_of(8, 4, dataflow);
    array.weight_width = width;
    return array.cost(work).cycles.count();
  };
  // A fold has 32 B of i8, or 16 B of i4. There are 3 x 2, and the last drains in 8 + 4 - 2 cycles.
  CHECK(cycles(Dataflow::ws, 2_B, product(2, 17, 5)) == 6 * 16 + 2 + 10);
  CHECK(cycles(Dataflow::ws, 4_B, product(2, 17, 5, DataType::i4)) == 6 * 4 + 2 + 10);
  CHECK(cycles(Dataflow::ws, 2_B, product(100, 17, 5)) == 16 + 6 * 100 + 10);
  // A streamed vector has a weight for each of 4 columns with `os`, and each of 8 rows with `is`.
  CHECK(cycles(Dataflow::os, 2_B, product(8, 100, 4)) == 2 * 100 + 10);
  CHECK(cycles(Dataflow::is, 2_B, product(4, 8, 100)) == 4 * 100 + 18);
  CHECK(cycles(Dataflow::is, 64_B, product(4, 8, 100)) == 100 + 18);
}

TEST_CASE("systolic: SCALE-Sim's count has a key of its own") {
  const auto cycles = [](bool overlaps, CycleCounting counting) {
    SystolicModel array = array_of(8, 4, Dataflow::ws, overlaps);
    array.counting = counting;
    return array.cost(product(100, 17, 5)).cycles.count();
  };
  // There are 3 x 2 folds, and a fill and drain takes 2 x 8 + 4 - 2 cycles.
  CHECK(cycles(true, CycleCounting::elapsed) == 6 * 100 + 18);
  CHECK(cycles(false, CycleCounting::elapsed) == 6UL * (100 + 18));
  CHECK(cycles(false, CycleCounting::automatic) == 6 * (100 + 18) - 1);
  CHECK(cycles(true, CycleCounting::scale_sim) == 6 * (100 + 18) - 1);
}

// Measured with SCALE-Sim 1d62b68: compute cycles, and reads of the input and filter memories.
TEST_CASE("systolic: without overlap the cycles and reads are those of SCALE-Sim") {
  struct Row {
    Dataflow dataflow;
    std::uint64_t rows, columns, m, n, k, cycles, reads;
  };
  for (const Row& row : std::vector<Row>{
           {Dataflow::os, 16, 16, 36, 8, 36, 197, 1296 + 864},
           {Dataflow::os, 8, 32, 64, 9, 17, 439, 1088 + 1224},
           {Dataflow::ws, 16, 16, 77, 12, 63, 491, 4851 + 756},
           {Dataflow::ws, 16, 16, 7, 100, 50, 1483, 2450 + 5000},
           {Dataflow::ws, 8, 32, 36, 1, 288, 2951, 10368 + 288},
           {Dataflow::is, 16, 16, 1, 1, 1, 46, 1 + 1},
           {Dataflow::is, 8, 32, 36, 8, 36, 539, 1296 + 576},
           {Dataflow::is, 8, 32, 64, 64, 1, 219, 64 + 128},
       }) {
    const EngineCost cost =
        array_of(row.rows, row.columns, row.dataflow, false).cost(product(row.m, row.k, row.n));
    CHECK(cost.cycles.count() == row.cycles);
    CHECK(cost.read.count() == row.reads);
  }
}

TEST_CASE("systolic: wide types stream at their own rate or are refused") {
  const SystolicModel array = array_of(4, 4, Dataflow::ws);
  CHECK(array.cost(product(100, 4, 4, DataType::bf16)).cycles == Cycles{200 + 10});
  CHECK(array.cost(product(100, 4, 4, DataType::f32)).cycles == Cycles{400 + 10});
  CHECK_FALSE(array.accepts(product(100, 4, 4, DataType::i64)));
}

TEST_CASE("systolic: partial sums take room in the accumulator or in L1") {
  SystolicModel array = array_of(4, 4, Dataflow::ws);
  array.accumulator = 4_B * 4 * 40;
  // Passes of 40, 40 and 20 rows each load the weights again.
  const EngineCost in_passes = array.cost(product(100, 8, 4));
  CHECK(in_passes.cycles == Cycles{2 * 100 + 10});
  CHECK(in_passes.read == Bytes{100 * 8 + 3 * 8 * 4});
  CHECK(in_passes.written == 400_B);

  array.partial_sums = PartialSums::l1;
  const EngineCost in_l1 = array.cost(product(100, 8, 4));
  CHECK(in_l1.read == Bytes{100 * 8 + 8 * 4 + 1600});
  CHECK(in_l1.written == Bytes{400 + 1600});
  CHECK(in_l1.scratch == 1600_B);
}

// 3 x 3 taps.
MatrixWork convolution(std::uint64_t height, std::uint64_t width, std::uint64_t channels,
                       std::uint64_t filters) {
  MatrixWork work = product(height * width, 9 * channels, filters);
  work.taps = 9;
  work.height = height;
  work.width = width;
  return work;
}

TEST_CASE("systolic: several arrays share the folds or the streams") {
  SystolicModel pair = array_of(4, 4, Dataflow::ws);
  pair.arrays = 2;
  CHECK(pair.peak_macs_per_cycle() == 32);
  // Four folds: two each, and each is loaded once.
  const EngineCost even = pair.cost(product(100, 16, 4));
  CHECK(even.cycles == Cycles{2 * 100 + 10});
  CHECK(even.read == Bytes{100 * 16 + 16 * 4});
  // Three folds: both load all of them, and take half of the rows.
  const EngineCost odd = pair.cost(product(100, 12, 4));
  CHECK(odd.cycles == Cycles{3 * 50 + 10});
  CHECK(odd.read == Bytes{100 * 12 + 2 * 12 * 4});

  pair.dataflow = Dataflow::os;
  CHECK(pair.cost(product(12, 100, 4)).cycles == Cycles{2 * 100 + 6});
}

TEST_CASE("systolic: taps that are not packed each take their own folds") {
  SystolicModel array = array_of(8, 8, Dataflow::ws);
  // 27 rows of weights are 4 folds, or 9 of 3 rows.
  CHECK(array.cost(convolution(10, 10, 3, 8)).cycles == Cycles{4 * 100 + 22});
  array.pack_taps = false;
  CHECK(array.cost(convolution(10, 10, 3, 8)).cycles == Cycles{9 * 100 + 22});
  CHECK(array.cost(convolution(10, 10, 9, 8)).cycles == Cycles{18 * 100 + 22});
  CHECK(array.cost(product(100, 27, 8)).cycles == Cycles{4 * 100 + 22});
}

TEST_CASE("systolic: short instructions wait for the issue interval and for the next fold") {
  SystolicModel array = array_of(8, 8, Dataflow::ws);
  array.instruction_length = 8;
  array.issue_interval = 4;
  // A row of 17 pixels takes 8 + 8 + 4. The next fold's 8 cycles show behind the last 4.
  CHECK(array.cost(convolution(2, 17, 8, 8)).cycles == Cycles{8 * (40 + 4) + 40 + 22});
  CHECK(array.cost(convolution(17, 2, 8, 8)).cycles == Cycles{8 * (68 + 4) + 68 + 22});
  CHECK(array.cost(convolution(2, 16, 8, 8)).cycles == Cycles{9 * 32 + 22});
  // A matmul's 34 rows are one line: 8 + 8 + 8 + 8 + 4.
  CHECK(array.cost(product(34, 16, 8)).cycles == Cycles{(36 + 4) + 36 + 22});

  array.instruction_length = 0;
  CHECK(array.cost(convolution(2, 17, 8, 8)).cycles == Cycles{9 * 34 + 22});
  CHECK(array.cost(product(1, 8, 8)).cycles == Cycles{4 + 22});
}

TEST_CASE("vector: each step takes its passes over the lanes") {
  VectorModel engine;
  engine.lanes = 64;
  VectorWork work{{{find_vector_function("add"), 650}, {find_vector_function("softmax"), 640}},
                  DataType::f32};
  CHECK(engine.cost(work).cycles == Cycles{11 + 5 * 10});
  work.widest = DataType::i64;
  CHECK(engine.cost(work).cycles == Cycles{21 + 5 * 20});
  CHECK_FALSE(engine.accepts(product(1, 1, 1)));
}

}  // namespace
}  // namespace millrace
