#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

OnnxFile rows_of_16() {
  return OnnxFile(23).input("x", "2 6 16");
}

TEST_CASE("onnx attributes: what the reader does not know of an operator is refused by name") {
  CHECK_THROWS_WITH(census_of(rows_of_16().node("Attention", "x x x", "y",
                                                "q_num_heads=2 kv_num_heads=2 left_window_size=2")),
                    Contains("Attention 'Attention_0': its attribute 'left_window_size'"));
  CHECK_THROWS_WITH(census_of(rows_of_16().node("acme:Relu", "x", "y", "repeats=2")),
                    Contains("attribute 'repeats'"));
  CHECK_THROWS_WITH(census_of(rows_of_16().node("acme:Softmax", "x x", "y")),
                    Contains("its input 1, 'x'"));
  CHECK_THROWS_WITH(census_of(rows_of_16()
                                  .scalar("yes", 1, OnnxFile::u8)
                                  .node("If", "yes", "y")
                                  .branch("then_branch", OnnxFile().node("Relu", "x", "y", "k=2"))),
                    Contains("attribute 'k'"));
  CHECK(steps(rows_of_16().node("Gelu", "x", "y", "approximate=tanh description=note")) == "gelu");
}

TEST_CASE("onnx types: doubles are refused unless dtype converts them") {
  const auto product = [](OnnxFile::Type data, OnnxFile::Type weights) {
    return OnnxFile()
        .input("x", "4 8", data)
        .weights("w", "8 2", weights)
        .node("MatMul", "x w", "y");
  };
  CHECK_THROWS_WITH(census_of(product(OnnxFile::f64, OnnxFile::f64)),
                    Contains("'x' holds 64-bit floats") && Contains("dtype"));
  CHECK_THROWS_WITH(census_of(product(OnnxFile::f32, OnnxFile::f64)), Contains("'w' holds"));
  const Census converted = census_of(product(OnnxFile::f64, OnnxFile::f64), {"dtype=f16"});
  CHECK(converted.ops.at(0).output.bytes() == 2_B * 4 * 2);
}

TEST_CASE("onnx attributes: those that change the work are costed") {
  const auto softmax = [](const std::string& opset) {
    return census_of(
        rows_of_16()
            .scalar("s", 1)
            .scalar("z", 0, OnnxFile::u8)
            .node("com.microsoft:QLinearSoftmax", "x s z s z", "y", "axis=1 opset=" + opset));
  };
  CHECK(softmax("11").ops.at(0).output.shape() == Shape{2, 96});
  CHECK(softmax("13").ops.at(1).output.shape().back() == 6);

  CHECK(steps(OnnxFile().input("x", "4 4").node("Gemm", "x x x", "y", "beta=2")) ==
        "matmul mul add");
  CHECK(steps(rows_of_16().node("Swish", "x", "y", "alpha=2")) == "gelu");

  const auto writer_of_scores = [](const std::string& mode) {
    const Census net = census_of(
        OnnxFile(23)
            .input("x", "1 2 6 8")
            .node("Attention", "x x x", "a b c y", "softcap=5 qk_matmul_output_mode=" + mode));
    const auto is_result = [](const Operation& op) {
      return op.output.tensor().role == Role::output;
    };
    const auto found = std::ranges::find_if(net.ops, is_result);
    return found == net.ops.end() ? "" : std::string(found->op_name());
  };
  CHECK(writer_of_scores("0") == "matmul");
  CHECK(writer_of_scores("1") == "tanh");
  CHECK(writer_of_scores("3") == "softmax");

  CHECK_THAT(steps(OnnxFile()
                       .input("x", "4 10")
                       .input("labels", "4", OnnxFile::i64)
                       .weights("w", "10")
                       .node("SoftmaxCrossEntropyLoss", "x labels w", "y", "ignore_index=0")),
             Contains("gather gather mul compare select"));

  // With `spatial` off, a batch norm has statistics for each pixel, which no filter can take.
  CHECK(steps(OnnxFile(7)
                  .input("x", "1 4 5 5")
                  .weights("w", "8 4 1 1")
                  .weights("c", "8 5 5")
                  .node("Conv", "x w", "a")
                  .node("BatchNormalization", "a c c c c", "y", "spatial=0")) == "conv batch_norm");
}

TEST_CASE("onnx attributes: the mode of a Pad says what its border reads") {
  const auto input_read = [](const std::string& mode) {
    const Census net = census_of(OnnxFile(19)
                                     .input("x", "6 8")
                                     .integers("pads", {2, 3, 2, 3})
                                     .node("Pad", "x pads", "y", "mode=" + mode));
    std::uint64_t elements = 0;
    for (const Operation& op : net.ops) {
      if (!op.inputs[0].holds_weights()) elements += op.inputs[0].elements();
    }
    return elements;
  };
  CHECK(input_read("constant") == 6UL * 8);
  CHECK(input_read("edge") == 8UL * 10);
  CHECK(input_read("reflect") == 10UL * 14);
  CHECK_THROWS_WITH(input_read("mirror"), Contains("'mode' is 'mirror'"));
}

TEST_CASE("onnx attributes: no stand-in is offered, and none drops the work of a node") {
  const OnnxFile lstm = rows_of_16()
                            .weights("w", "1 32 16")
                            .weights("r", "1 32 8")
                            .node("DynamicQuantizeLSTM", "x w r", "y");
  const OnnxFile heads = rows_of_16().node("com.microsoft:SparseAttention", "x x x", "y");
  CHECK_THROWS_WITH(census_of(lstm),
                    Contains("not modelled: DynamicQuantizeLSTM (1 node)") && !Contains("map."));
  CHECK_THROWS_WITH(census_of(heads), Contains("SparseAttention") && !Contains("map."));
  CHECK_THROWS_WITH(census_of(lstm, {"map.DynamicQuantizeLSTM=Relu"}),
                    Contains("would not read the input 'w'"));
  CHECK_THROWS_WITH(census_of(heads, {"map.SparseAttention=Relu"}), Contains("would not read"));
  CHECK(steps(census_of(rows_of_16().weights("a", "1 1 16").node("Snake", "x a", "y", "order=2"),
                        {"map.Snake=Gelu"})) == "gelu");
}

TEST_CASE("onnx attributes: control flow is refused by its operator") {
  const OnnxFile body = OnnxFile().shapeless_input("state").node("Relu", "state", "y");
  for (const std::string type : {"Scan", "Loop"}) {
    const OnnxFile file = rows_of_16().node(type, "x", "y").branch("body", body);
    CHECK_THROWS_WITH(census_of(file), Contains("not modelled: " + type));
    CHECK_THROWS_WITH(census_of(file, {"map." + type + "=Relu"}), Contains("the graph 'body'"));
  }
  CHECK_THROWS_WITH(census_of(rows_of_16()
                                  .input("flag", "1", OnnxFile::u8)
                                  .node("If", "flag", "y")
                                  .branch("then_branch", OnnxFile().node("Relu", "x", "y"))),
                    Contains("its condition 'flag' is not known before the run"));
}

}  // namespace
}  // namespace millrace::test
