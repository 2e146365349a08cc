#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Four heads of 8 elements, for 3 tokens. `s` holds the scores.
OnnxFile with_scores() {
  return OnnxFile()
      .input("q", "2 4 3 8")
      .input("k", "2 4 3 8")
      .input("v", "2 4 3 8")
      .scalar("factor", 0.3)
      .node("Transpose", "k", "kt", "perm=0,1,3,2")
      .node("MatMul", "q kt", "s");
}

OnnxFile mixed_from(OnnxFile file, const std::string& scores, const std::string& axis = "") {
  return file.node("Softmax", scores, "p", axis).node("MatMul", "p v", "y");
}

OnnxFile with_square(OnnxFile file, const std::vector<float>& numbers) {
  return file.floats("list", numbers)
      .integers("square", {3, 3})
      .node("Reshape", "list square", "mask");
}

constexpr std::uint64_t macs_of_a_pair = 2ULL * 4 * 16;

TEST_CASE("onnx attention: factors, a soft cap and a mask become part of it") {
  const Census net = census_of(mixed_from(with_scores()
                                              .input("mask", "2 1 1 3")
                                              .node("Div", "s factor", "a")
                                              .node("Tanh", "a", "b")
                                              .node("Mul", "factor b", "c")
                                              .node("Add", "mask c", "d"),
                                          "d"));
  REQUIRE(steps(net) == "attention");
  CHECK(net.ops[0].get<AttentionForm>().caps_scores);
  CHECK(net.ops[0].inputs.back().shape() == Shape{2, 1, 1, 3});
  CHECK(net.macs == macs_of_a_pair * 9);
}

TEST_CASE("onnx attention: only a triangular mask makes it causal") {
  const auto added = [](const std::vector<float>& numbers) {
    return census_of(
        mixed_from(with_square(with_scores(), numbers).node("Add", "s mask", "m"), "m"));
  };
  const Census causal = added({0, -1e9, -1e9, 0, 0, -1e9, 0, 0, 0});
  CHECK(causal.macs == macs_of_a_pair * 6);
  CHECK(causal.ops.at(0).inputs.size() == 3);
  CHECK(added({0, -1, -1, 0, 0, -1, 0, 0, 0}).macs == macs_of_a_pair * 9);
  CHECK(added({0, 0, 0, -1e9, 0, 0, -1e9, -1e9, 0}).macs == macs_of_a_pair * 9);

  const auto chosen = [](const std::string& inputs) {
    return census_of(mixed_from(with_square(with_scores(), {1, 0, 0, 1, 1, 0, 1, 1, 1})
                                    .node("Where", inputs, "m"),
                                "m"))
        .macs;
  };
  CHECK(chosen("mask s factor") == macs_of_a_pair * 6);
  CHECK(chosen("mask factor s") == macs_of_a_pair * 9);
}

TEST_CASE("onnx attention: an export of grouped heads reads each KV head once") {
  OnnxFile file;
  file.input("q", "1 6 5 8")
      .integers("third", {2})
      .integers("wide", {1, 2, 3, 7, 8})
      .integers("all", {1, 6, 7, 8});
  for (const std::string name : {"k", "v"}) {
    file.input(name + "0", "1 2 7 8")
        .node("Unsqueeze", name + "0 third", name + "1")
        .node("Expand", name + "1 wide", name + "2")
        .node("Reshape", name + "2 all", name);
  }
  const Census net = census_of(file.scalar("root", 0.6)
                                   .scalar("zero", 0)
                                   .node("Transpose", "k", "kt", "perm=0,1,3,2")
                                   .node("Mul", "q root", "qs")
                                   .node("Mul", "kt root", "ks")
                                   .node("MatMul", "qs ks", "s")
                                   .node("Softmax", "s", "p", "axis=-1")
                                   .node("IsNaN", "p", "bad")
                                   .node("Where", "bad zero p", "good")
                                   .node("MatMul", "good v", "m")
                                   .node("Transpose", "m", "y", "perm=0,2,1,3"));
  REQUIRE(steps(net) == "attention");
  CHECK(net.ops[0].inputs[1].shape() == Shape{1, 2, 7, 8});
  CHECK(net.ops[0].output.shape() == Shape{1, 5, 6, 8});
}

TEST_CASE("onnx attention: it stays apart where it is something else, or on request") {
  CHECK_THAT(steps(mixed_from(with_scores(), "s", "axis=2")), Contains("softmax"));
  CHECK_THAT(steps(mixed_from(with_scores().node("Relu", "s", "r"), "r")), Contains("softmax"));
  CHECK_THAT(steps(with_scores()
                       .node("Softmax", "s", "p")
                       .node("MatMul", "p v", "m")
                       .node("Concat", "m p", "y", "axis=3")),
             Contains("softmax"));
  CHECK(steps(census_of(mixed_from(with_scores(), "s"), {"attention=separate"})) ==
        "matmul softmax matmul");
  const OnnxFile whole = OnnxFile(23).input("x", "1 2 6 8").node("Attention", "x x x", "y");
  CHECK(steps(whole) == "attention");
  CHECK(steps(census_of(whole, {"attention=separate"})) == "matmul softmax matmul");
}

TEST_CASE("onnx attention: without a past, the causal mask starts at the first key") {
  const Census net = census_of(OnnxFile(23)
                                   .input("q", "2 4 3 8")
                                   .input("k", "2 4 7 8")
                                   .node("Attention", "q k k", "y", "is_causal=1"));
  CHECK(net.macs == macs_of_a_pair * 6);
}

}  // namespace
}  // namespace millrace::test
