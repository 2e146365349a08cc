#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("onnx constants: a matrix that is repeated over the batches is stored once") {
  const auto matrix = [] {
    return OnnxFile()
        .input("x", "6 2 16")
        .weights("w", "1 16 8")
        .weights("turned", "8 16")
        .scalar("half", 0.5)
        .integers("shape", {6, 16, 8})
        .integers("turned_shape", {6, 8, 16})
        .integers("times", {6, 1, 1});
  };
  const std::vector<OnnxFile> files{
      matrix().node("Expand", "w shape", "m"), matrix().node("Tile", "w times", "m"),
      matrix().node("Expand", "w shape", "e").node("Mul", "e half", "m"),
      matrix().node("ConstantOfShape", "shape", "ones").node("Mul", "ones w", "m"),
      matrix()
          .node("Expand", "turned turned_shape", "e")
          .node("Transpose", "e", "m", "perm=0,2,1")};
  for (OnnxFile file : files) {
    const Census net = census_of(file.node("MatMul", "x m", "y"));
    REQUIRE(steps(net) == "matmul");
    CHECK(net.ops[0].inputs[0].shape() == Shape{12, 16});
    CHECK(net.elements(Role::weights) == 16UL * 8);
  }
}

TEST_CASE("onnx constants: repeats that are merged with another axis are stored once") {
  // Three heads, for each of four items.
  const auto heads = [](const std::string& input) {
    return OnnxFile()
        .input("x", input)
        .weights("w", "3 16 8")
        .integers("shape", {4, 3, 16, 8})
        .integers("merged", {12, 16, 8})
        .node("Expand", "w shape", "e")
        .node("Reshape", "e merged", "m");
  };
  const Census product = census_of(heads("12 2 16").node("MatMul", "x m", "y"));
  CHECK(steps(product) == "matmul");
  CHECK(product.macs == 12UL * 2 * 16 * 8);
  CHECK(product.elements(Role::weights) == 3UL * 16 * 8);
  const Census first = census_of(heads("12 8 2").node("MatMul", "m x", "y"));
  CHECK(first.macs == product.macs);
  CHECK(first.elements(Role::weights) == 3UL * 16 * 8);
  const Census sum = census_of(heads("12 16 8").node("Add", "x m", "y"));
  CHECK(steps(sum) == "add");
  CHECK(sum.elements(Role::weights) == 3UL * 16 * 8);
}

TEST_CASE("onnx constants: masks and tokens are broadcast where they are used") {
  const auto weights_of = [](const OnnxFile& file) {
    return census_of(file).elements(Role::weights);
  };
  const auto repeated = [] {
    return OnnxFile()
        .input("x", "4 6 16")
        .floats("row", std::vector<float>(16, 1))
        .scalar("one", 1)
        .integers("shape", {4, 6, 16})
        .node("Expand", "row shape", "e");
  };
  CHECK(weights_of(repeated().node("Add", "e x", "y")) == 16);
  CHECK(weights_of(repeated().node("Sub", "one e", "m").node("Mul", "x m", "y")) == 16);
  CHECK(weights_of(repeated().node("Cast", "e", "c", "to=9").node("Where", "c x x", "y")) == 16);
  CHECK(weights_of(repeated().node("Concat", "e x", "y", "axis=1")) == 16);
  CHECK(weights_of(repeated().node("ConstantOfShape", "shape", "z").node("Max", "x z", "y")) == 1);
  // Running sums differ along their axis.
  CHECK(weights_of(repeated()
                       .scalar("axis", 1, OnnxFile::i64)
                       .node("CumSum", "e axis", "c")
                       .node("Add", "x c", "y")) == 6UL * 16);
}

}  // namespace
}  // namespace millrace::test
