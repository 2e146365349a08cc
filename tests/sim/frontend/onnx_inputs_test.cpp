#include "tests/sim/frontend/onnx_census.hpp"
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
  for (const std::string name : {"batch", "batch_size", "BatchSize", "bsz", "text_batch"}) {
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

TEST_CASE("onnx inputs: the batch never sets a sequence") {
  constexpr std::uint64_t macs = 5UL * 3 * 16 * 4;
  for (const std::string second : {"N", "b", "streams"}) {
    const OnnxFile file = projection_of("src_len " + second + " 16");
    CHECK(census_of(file, {"batch=3", "src_len=5"}).macs == macs);
    CHECK_THROWS_WITH(census_of(file, {"batch=3", second + "=3"}),
                      Catch::EndsWith("with --param src_len=N"));
    CHECK_THROWS_WITH(census_of(file, {second + "=3"}), Catch::EndsWith("with --param src_len=N"));
    CHECK_THROWS_WITH(census_of(file, {"src_len=5"}), Catch::EndsWith(second + "=N"));
  }
  CHECK_THROWS_WITH(census_of(projection_of("time 1 16"), {"batch=3"}),
                    Catch::Contains("known to be the batch"));
  CHECK(census_of(projection_of("N seq 16"), {"batch=3", "seq=5"}).macs == macs);
  CHECK(census_of(projection_of("None None 16"), {"batch=3", "x.1=5"}).macs == macs);
  CHECK(census_of(projection_of("images H W 16"), {"batch=3", "H=5", "W=3"}).macs == 3 * macs);
  CHECK(census_of(projection_of("num_sequences 5 16"), {"batch=3"}).macs == macs);
}

TEST_CASE("onnx inputs: of two symbols that say nothing, neither is silently the batch") {
  constexpr std::uint64_t macs = 5UL * 3 * 16 * 4;
  const OnnxFile file = projection_of("p q 16");
  CHECK(census_of(file, {"p=5", "q=3"}).macs == macs);
  CHECK(census_of(file, {"batch=3", "p=5"}).macs == macs);
  CHECK(census_of(file, {"batch=3", "q=5"}).macs == macs);
  CHECK_THROWS_WITH(census_of(file, {"q=3"}), Catch::EndsWith("with --param p=N"));
  CHECK_THROWS_WITH(census_of(file, {"batch=3", "q=3"}), Catch::Contains("known to be the batch"));
  const Census numbered = census_of(projection_of("s0 s1 16"), {"batch=3", "s1=5"});
  CHECK(numbered.macs == macs);
  REQUIRE(numbered.info.warnings.size() == 1);
  CHECK_THAT(numbered.info.warnings[0], Catch::Contains("'s0' is taken as the batch"));
}

TEST_CASE("onnx inputs: each input may have a symbol of its own for the batch") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {"a_dynamic_axes_1", "time_dynamic_axes_1"},
      {"p2o.DynamicDimension.3", "p2o.DynamicDimension.7"},
      {"query_batch_size", "key_batch_size"},
  }));
  const OnnxFile file = rows_joined(first + " 8", second + " 8");
  CHECK(census_of(file, {}).elements(Role::output) == 2UL * 8);
  CHECK(census_of(file, {"batch=3"}).elements(Role::output) == (3UL + 3) * 8);
  CHECK(census_of(file, {"batch=3", first + "=5"}).elements(Role::output) == (5UL + 3) * 8);
  CHECK_THROWS_WITH(census_of(file, {"batch=3", first + "=5", second + "=5"}),
                    Catch::Contains("'batch' says 3"));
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
