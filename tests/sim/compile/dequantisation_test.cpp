#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("dequantisation: weights that no engine takes are widened on chip, in engine time") {
  const std::string product = R"({"tensors": {
    "x": {"shape": [1, 1024], "dtype": "bf16", "role": "state"},
    "w": {"shape": [2048, 1024], "dtype": "f4", "role": "weights"},
    "s": {"shape": [32, 2048], "dtype": "u8", "role": "weights"},
    "b": {"shape": [2048], "dtype": "bf16", "role": "weights"},
    "y": {"shape": [1, 2048], "dtype": "bf16", "role": "state"}},
    "ops": [{"op": "matmul", "name": "product", "a": "x", "b": "w", "transpose_b": true,
             "scales": ["s"], "to": "y", "then": [{"op": "add", "inputs": ["b"]}]}]})";
  const std::vector<Result> results =
      run_all({{.workload = product, .verify = true},
               {.workload = product, .settings = {"cores.engines.matrix.mac_rate.f4=1"}}});
  constexpr double weights = 2048 * 1024;
  for (const Result& result : results) {
    REQUIRE(result.ops.size() == 1);
    CHECK(result.ops[0].op == "matmul");
    CHECK(result.macs == 2048ULL * 1024);
    CHECK(memory(result, "dram").traffic.bytes().real() ==
          Approx(weights / 2 + weights / 32).epsilon(0.05));
  }
  // Four cores of 64 lanes take three passes over each weight, at 1 GHz.
  CHECK(to_ns(results[0].time) > 3 * weights / (4 * 64));
  CHECK(to_ns(results[1].time) < 2 * weights / (4 * 64));
}

}  // namespace
}  // namespace millrace::test
