#include "tests/sim/workload/onnx_census.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

OnnxFile projection_of(const std::string& extents) {
  return OnnxFile().input("x", extents).weights("w", "16 4").node("MatMul", "x w", "y");
}

OnnxFile rows_joined(const std::string& first, const std::string& second) {
  return OnnxFile().input("a", first).input("b", second).node("Concat", "a b", "y", "axis=0");
}

TEST_CASE("onnx inputs: the batch is the symbol of that name, wherever it stands") {
  constexpr std::uint64_t macs = 5UL * 3 * 16 * 4;
  for (const std::string name : {"batch", "batch_size", "BatchSize"}) {
    const OnnxFile file = projection_of("time " + name + " 16");
    CHECK(census_of(file, {"batch=3", "time=5"}).macs == macs);
    CHECK(census_of(file, {name + "=3", "time=5"}).macs == macs);
    CHECK(census_of(file, {"time=5"}).macs == macs / 3);
    CHECK_THROWS_WITH(census_of(file, {"batch=3"}), Catch::EndsWith("with --param time=N"));
  }
  CHECK(census_of(projection_of("5 batch 16"), {"batch=3"}).macs == macs);
  CHECK_THROWS_WITH(census_of(projection_of("? batch 16"), {"batch=3"}),
                    Catch::Contains("--param x.0=N"));
  CHECK(census_of(projection_of("seq_len N 16"), {"seq_len=5", "N=3"}).macs == macs);
  CHECK_THROWS_WITH(census_of(projection_of("seq_len N 16"), {"N=3"}),
                    Catch::Contains("--param seq_len=N"));
}

TEST_CASE("onnx inputs: another leading symbol does not take the batch") {
  const auto rows = [](const OnnxFile& file, const std::vector<std::string>& params) {
    return census_of(file, params).elements(Role::output) / 8;
  };
  CHECK(rows(rows_joined("N 8", "patches 8"), {"batch=3", "patches=5"}) == 3 + 5);
  CHECK_THROWS_WITH(rows(rows_joined("N 8", "patches 8"), {"batch=3"}),
                    Catch::Contains("--param patches=N"));
  // The file's batch changes, and the symbol that happens to equal it does not.
  CHECK(rows(rows_joined("2 8", "patches 8"), {"batch=3", "patches=2"}) == 3 + 2);
  CHECK(rows(rows_joined("unk__1 8", "unk__2 8"), {"batch=3"}) == 3 + 3);
  CHECK(rows(rows_joined("? 8", "? 8"), {"a.0=3"}) == 3 + 3);
}

TEST_CASE("onnx inputs: in a file that has its weights, all inputs are data") {
  const Census net = census_of(OnnxFile()
                                   .input("x", "2 16")
                                   .input("labels", "4 10")
                                   .input("mask", "2 10")
                                   .weights("w", "16 4")
                                   .node("MatMul", "x w", "e")
                                   .node("MatMul", "e labels", "s")
                                   .node("Add", "s mask", "y"));
  CHECK(net.elements(Role::input) == 2 * 16 + 4 * 10 + 2 * 10);
  CHECK(net.info.warnings.empty());
}

}  // namespace
}  // namespace millrace::test
