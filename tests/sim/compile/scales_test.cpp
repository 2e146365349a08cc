#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::string scaled_product(const std::string& scales, const std::string& dtype = "f16") {
  return trace(tensor("x", "4, 512", "dram") + tensor("w", "96, 512", "dram", "i4") +
                   tensor("s", scales, "dram", dtype) + tensor("y", "4, 96", "dram"),
               R"({"op": "matmul", "a": "x", "b": "w", "transpose_b": true, "scales": "s",
                   "to": "y"})");
}

// Also checks that no tile's operand lies over another.
std::uint64_t bytes_of_scales_loaded(const std::string& workload,
                                     std::vector<std::string> settings) {
  settings.insert(settings.end(), {"cores.count=1", "compile.split_k=1"});
  std::uint64_t bytes = 0;
  for (const Task& task : Compiled({workload, settings}).tasks) {
    if (task.role != Task::Role::part) continue;
    const Action& op = task.action;
    if (op.is(ops::copy) && op.inputs[0].tensor().name == "s") {
      bytes += op.moved_bytes().count();
    } else if (op.is_compute()) {
      CHECK_NOTHROW(check_operation({op}));
      CHECK_NOTHROW(check_overlap({op}));
    }
  }
  return bytes;
}

TEST_CASE("scales: a tile loads the groups that it touches") {
  const auto loaded = [](const std::string& workload, const std::string& depth) {
    return bytes_of_scales_loaded(workload, {"compile.tile.n=32", "compile.tile.k=" + depth});
  };
  CHECK(loaded(scaled_product("4, 96"), "256") == 4UL * 96 * 2);
  // Two tiles in a row share a group, which stays in L1.
  CHECK(loaded(scaled_product("4, 96"), "64") == 4UL * 96 * 2);
  // Tiles from 0, 192 and 384 on touch two groups of 128, two, and one.
  CHECK(loaded(scaled_product("4, 96"), "192") == 5UL * 96 * 2);
  CHECK(loaded(scaled_product("4, 96", "i4"), "256") == 4UL * 96 / 2);
  CHECK(loaded(scaled_product("4, 3", "f32"), "128") == 4UL * 3 * 4);
  CHECK(loaded(scaled_product("96"), "128") == 96UL * 2);
  CHECK(loaded(scaled_product("1", "f32"), "128") == 4);
}

TEST_CASE("scales: a staged loader and a convolution load them too") {
  CHECK(bytes_of_scales_loaded(scaled_product("4, 96"),
                               {"compile.loader.schedule=single", "compile.tile.n=32",
                                "compile.tile.k=128"}) == 4UL * 96 * 2);
  const std::string conv =
      trace(tensor("x", "1, 4, 4, 64", "dram") + tensor("w", "48, 1, 1, 64", "dram") +
                tensor("s", "2, 48", "dram", "f32") + tensor("y", "1, 4, 4, 48", "dram"),
            R"({"op": "conv", "input": "x", "weights": "w", "scales": ["s"], "to": "y"})");
  CHECK(bytes_of_scales_loaded(conv, {"compile.tile.n=16", "compile.tile.k=32",
                                      "compile.tile.height=4", "compile.tile.width=4"}) ==
        2UL * 48 * 4);
}

TEST_CASE("scales: more groups than weights are refused") {
  CHECK_THROWS_WITH(Compiled({scaled_product("96, 512")}), Catch::Contains("at most [512, 96]"));
  CHECK_THROWS_WITH(Compiled({scaled_product("4, 48", "i4")}), Catch::Contains("under 8 bits"));
}

}  // namespace
}  // namespace millrace::test
