#include "models/core/in_memory_model.hpp"

#include "tests/models/core/product.hpp"
#include "tests/support/testing.hpp"

namespace millrace {
namespace {

using test::product;

// By default, a whole set of 512 x 512 weights takes 4096 cycles to write, and a pass takes 8.
TEST_CASE("in-memory: each fold is written, then takes a pass for each row") {
  const InMemoryModel array;
  CHECK(array.peak_macs_per_cycle() == 32'768);
  CHECK(array.cost(product(100, 512, 512)).cycles == Cycles{4096 + 100 * 8});
  const EngineCost cost = array.cost(product(10, 2048, 1024));
  CHECK(cost.cycles == Cycles{4ULL * 2 * (4096 + 10 * 8)});
  // The input goes in once for each fold across.
  CHECK(cost.read == 2_MiB + 2_KiB * 10 * 2);
  CHECK(cost.written == 10_KiB);
  CHECK(cost.scratch == 0_B);
}

TEST_CASE("in-memory: only the granules in use are written") {
  CHECK(InMemoryModel().cost(product(1, 33, 1)).cycles == Cycles{64 * 32 / 64 + 8});
  CHECK(InMemoryModel().cost(product(1, 513, 512)).cycles == Cycles{4096 + 32 * 512 / 64 + 2 * 8});
}

TEST_CASE("in-memory: copies of a small layer share a pass, where that is worth writing them") {
  InMemoryModel array;
  CHECK(array.cost(product(800, 64, 64)).cycles == Cycles{8 * 64 + 100 * 8});
  // A second copy would take 64 cycles to save 32.
  CHECK(array.cost(product(8, 64, 64)).cycles == Cycles{64 + 8 * 8});
  // Each copy's 64 rows take a deep layer in 9 folds.
  CHECK(array.cost(product(8000, 576, 64)).cycles == Cycles{9ULL * (8 * 64 + 1000 * 8)});
  array.replicas = 1;
  CHECK(array.cost(product(800, 64, 64)).cycles == Cycles{64 + 800 * 8});
}

TEST_CASE("in-memory: a reduction deeper than the weight sets keeps its sums in L1") {
  const EngineCost cost = InMemoryModel().cost(product(10, 5ULL * 512, 512));
  CHECK(cost.scratch == 4_B * 10 * 512);
  CHECK(cost.written == (4_B + 1_B) * 10 * 512);
  CHECK(cost.read == 1_B * 5 * 512 * (10 + 512) + cost.scratch);
}

TEST_CASE("in-memory: with overlap, only the first sets are written in the open") {
  InMemoryModel array;
  array.overlap_reload = true;
  CHECK(array.cost(product(1000, 2048, 1024)).cycles == Cycles{2 * 4096 + 8 * 1000 * 8});
  // Or only the last ones compute in the open.
  CHECK(array.cost(product(10, 2048, 1024)).cycles == Cycles{8 * 4096 + 2 * 10 * 8});
  array.weight_sets = 1;
  CHECK_THROWS_AS(array.check(), ParameterError);
}

TEST_CASE("in-memory: a pass lasts as long as its bits or its results") {
  InMemoryModel array;
  // A weight of 16 bits takes two columns.
  CHECK(array.cost(product(10, 512, 256, DataType::i16)).cycles == Cycles{4096 + 10 * 16});
  array.input_bits = 4;
  CHECK(array.cost(product(10, 512, 512)).cycles == Cycles{4096 + 10 * 512 / 64});
  array.results = 512;
  CHECK(array.cost(product(10, 512, 512)).cycles == Cycles{4096 + 10 * 2});
  array.row_granule = 48;
  CHECK_THROWS_AS(array.check(), ParameterError);
}

}  // namespace
}  // namespace millrace
