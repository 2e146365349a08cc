#include <set>

#include "sim/io/errors.hpp"
#include "tests/sim/frontend/expected_rows.hpp"
#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using enum OnnxFile::Type;

Shape result_of(const OnnxFile& file) {
  return census_of(file).ops.back().output.shape();
}

OnnxFile image(int opset = 17) {
  return OnnxFile(opset).input("x", "1 4 10 10").weights("w", "8 4 3 3");
}
OnnxFile tokens(int opset = 17) {
  return OnnxFile(opset).input("x", "2 6 16");
}

OnnxFile classifier() {
  return image()
      .weights("c", "8")
      .weights("fc", "128 5")
      .integers("flat", {1, -1})
      .node("Conv", "x w", "a")
      .node("BatchNormalization", "a c c c c", "b")
      .node("Relu", "b", "r")
      .node("MaxPool", "r", "p", "kernel_shape=2,2 strides=2,2")
      .node("Reshape", "p flat", "f")
      .node("MatMul", "f fc", "y");
}

// As PyTorch writes it, with the positions outside the batch.
OnnxFile attention() {
  return OnnxFile()
      .input("x", "1 6 16")
      .weights("w", "16 48")
      .weights("wo", "16 16")
      .integers("heads", {6, 2, 8})
      .integers("rows", {6, 16})
      .integers("back", {6, 1, 16})
      .node("Transpose", "x", "t", "perm=1,0,2")
      .node("MatMul", "t w", "qkv")
      .node("Split", "qkv", "q k v", "axis=2")
      .node("Reshape", "q heads", "q1")
      .node("Reshape", "k heads", "k1")
      .node("Reshape", "v heads", "v1")
      .node("Transpose", "q1", "q2", "perm=1,0,2")
      .node("Transpose", "k1", "k2", "perm=1,2,0")
      .node("Transpose", "v1", "v2", "perm=1,0,2")
      .node("MatMul", "q2 k2", "s")
      .node("Softmax", "s", "p")
      .node("MatMul", "p v2", "m")
      .node("Transpose", "m", "m1", "perm=1,0,2")
      .node("Reshape", "m1 rows", "m2")
      .node("Gemm", "m2 wo", "o")
      .node("Reshape", "o back", "o1")
      .node("Add", "t o1", "y");
}
constexpr std::uint64_t attention_macs = 6 * 16 * 48 + 2 * 2 * 6 * 6 * 8 + 6 * 16 * 16;

TEST_CASE("onnx: a classifier stays NHWC, and its batch norm and flatten go into weights") {
  const Census net = census_of(classifier());
  CHECK(steps(net) == "conv add relu max_pool matmul");
  CHECK(net.macs == 8 * 8 * 8 * 4 * 9 + 128 * 5);
  CHECK(describe(net.ops[0].inputs[0]) == "'x' [1, 10, 10, 4] f32");
  CHECK(describe(net.ops[0].inputs[1]) == "'w' [8, 3, 3, 4] f32");
  CHECK(net.ops[1].origin.part_of == net.ops[0].origin.name);
  CHECK(net.ops[4].get<MatmulForm>().transposes_b);
  CHECK(net.elements(Role::weights) == 8 * 4 * 9 + 8 + 128 * 5);
  CHECK(net.elements(Role::input) == 400);
  CHECK(net.elements(Role::output) == 5);
  CHECK(net.info.sha256.size() == 64);

  const Census other = census_of(classifier(), {"batch=3", "dtype=i8", "iterations=4"});
  CHECK(other.macs == 3 * net.macs);
  CHECK(other.bytes(Role::weights) * 4 == net.bytes(Role::weights));
  CHECK(other.info.iterations == 4);
}

TEST_CASE("onnx: a batch norm stays when something else reads its input") {
  CHECK(steps(image()
                  .weights("c", "8")
                  .node("Conv", "x w", "a")
                  .node("BatchNormalization", "a c c c c", "b")
                  .node("Add", "a b", "y")) == "conv batch_norm add");
}

TEST_CASE("onnx: windows have the sizes of the standard") {
  const auto window = [](const std::string& type, const std::string& attributes) {
    return census_of(image().node(type, type == "Conv" ? "x w" : "x", "y", attributes)).ops.at(0);
  };
  // ceil(10 / 2) outputs need 4 * 2 + 3 - 10 = 1 pad.
  CHECK(window("Conv", "strides=2,2 auto_pad=SAME_UPPER").get<Window>().pad_after ==
        Window::Pair{1, 1});
  CHECK(window("Conv", "strides=2,2 auto_pad=SAME_LOWER").get<Window>().pad_after ==
        Window::Pair{0, 0});
  CHECK(window("Conv", "dilations=2,1 pads=0,1,0,2").output.shape() == Shape{1, 6, 11, 8});
  const std::string pool = "kernel_shape=3,3 strides=2,2";
  CHECK(window("MaxPool", pool).output.shape() == Shape{1, 4, 4, 4});
  CHECK(window("AveragePool", pool + " ceil_mode=1").output.shape() == Shape{1, 5, 5, 4});
  // A third window would start at 10, in the padding.
  CHECK(window("MaxPool", "kernel_shape=1,1 strides=5,5 ceil_mode=1").output.shape() ==
        Shape{1, 2, 2, 4});

  const Census line = census_of(OnnxFile()
                                    .input("x", "1 6 20")
                                    .weights("w", "12 2 5")
                                    .node("Conv", "x w", "a", "group=3 strides=3")
                                    .node("Relu", "a", "y"));
  CHECK(line.macs == 6UL * 12 * 2 * 5);
  CHECK(line.ops.at(1).inputs[0] == line.ops[0].output);
}

TEST_CASE("onnx: a transposed convolution multiplies no inserted zeros") {
  const Census net = census_of(
      OnnxFile()
          .input("x", "1 4 5 5")
          .weights("w", "4 6 3 3")
          .node("ConvTranspose", "x w", "y", "strides=2,2 pads=1,1,1,1 output_padding=1,1"));
  CHECK(net.macs == 5UL * 5 * 4 * 6 * 9);
  CHECK(net.elements(Role::weights) == 4UL * 6 * 9);
  CHECK(net.elements(Role::output) == 10UL * 10 * 6);
}

TEST_CASE("onnx: a pad goes into the next window, or else is written") {
  const auto padded = [] {
    return image().integers("pads", {0, 0, 1, 2, 0, 0, 3, 4}).node("Pad", "x pads", "p");
  };
  const Census folded = census_of(padded().node("Conv", "p w", "y", "pads=1,1,1,1"));
  REQUIRE(steps(folded) == "conv");
  CHECK(folded.ops[0].get<Window>().pad_before == Window::Pair{2, 3});
  CHECK(folded.ops[0].get<Window>().pad_after == Window::Pair{4, 5});

  std::uint64_t written = 0;
  for (const Operation& op : census_of(padded().node("Identity", "p", "y")).ops) {
    written += op.output.elements();
  }
  CHECK(written == 4UL * 14 * 16);
}

TEST_CASE("onnx: only a transpose that moves something costs") {
  const auto turned = [](const std::string& order) {
    return tokens().node("Relu", "x", "r").node("Transpose", "r", "t", "perm=" + order);
  };
  CHECK(steps(turned("2,0,1").node("Transpose", "t", "y", "perm=1,2,0")) == "relu");
  CHECK(steps(turned("1,0,2").node("Identity", "t", "y")) == "relu copy");
  CHECK(steps(turned("0,2,1").node("Identity", "t", "y")) == "relu transpose");
  CHECK(steps(turned("0,2,1").node("MatMul", "r t", "y")) == "relu matmul");
  CHECK(steps(tokens().node("Softmax", "x", "y", "axis=1")) == "transpose softmax transpose");
  CHECK(result_of(tokens(11).node("Softmax", "x", "y")) == Shape{2, 96});

  CHECK(steps(OnnxFile()
                  .input("x", "1 10 10 4")
                  .weights("w", "8 4 3 3")
                  .node("Transpose", "x", "t", "perm=0,3,1,2")
                  .node("Conv", "t w", "c")
                  .node("Transpose", "c", "y", "perm=0,2,3,1")) == "conv");

  const Census shuffle = census_of(image()
                                       .integers("groups", {1, 2, 2, 10, 10})
                                       .integers("back", {1, 4, 10, 10})
                                       .node("MaxPool", "x", "p", "kernel_shape=1,1")
                                       .node("Reshape", "p groups", "g")
                                       .node("Transpose", "g", "t", "perm=0,2,1,3,4")
                                       .node("Reshape", "t back", "s")
                                       .node("Conv", "s w", "y"));
  REQUIRE(steps(shuffle) == "max_pool transpose conv");
  CHECK(shuffle.ops[1].output.shape() == Shape{100, 2, 2});
}

TEST_CASE("onnx: attention reads its heads where they lie, at any batch") {
  const Census net = census_of(attention());
  REQUIRE(steps(net) == "matmul attention matmul add");
  CHECK(net.macs == attention_macs);
  // The keys are columns 16 to 31 of each row of 48.
  CHECK(net.ops[1].inputs[1].element_at(0) == 16);
  CHECK(net.ops[1].inputs[1].element_at(16) == 48 + 16);
  CHECK(net.ops[3].inputs[0] == net.ops[2].output);
  CHECK(census_of(attention(), {"batch=5"}).macs == 5 * attention_macs);
}

TEST_CASE("onnx: Attention shares key heads, and appends to the past") {
  const Census net = census_of(
      OnnxFile(23)
          .input("q", "1 3 32")
          .input("k", "1 3 16")
          .input("past", "1 2 7 8")
          .weights("angles", "1 3 4")
          .node("RotaryEmbedding", "q angles angles", "r", "num_heads=4")
          .node("Attention", "r k k - past past", "y", "q_num_heads=4 kv_num_heads=2 is_causal=1"));
  // The three queries see 8, 9 and 10 keys.
  CHECK(net.macs == 2ULL * 4 * (8 + 9 + 10) * 8);
  CHECK_THAT(steps(net), Catch::StartsWith("rope") && Catch::EndsWith("attention"));
  CHECK(net.elements(Role::output) == 3ULL * 32);
}

TEST_CASE("onnx: functions that are written out become one") {
  const auto with_numbers = [] {
    return tokens()
        .weights("c", "16")
        .scalar("half", 0.5)
        .scalar("one", 1)
        .scalar("root", 1.4142135)
        .scalar("two", 2)
        .scalar("three", 3)
        .scalar("six", 6);
  };
  const auto gelu = [&](const std::string& last) {
    return with_numbers()
        .node("Div", "x root", "a")
        .node("Erf", "a", "b")
        .node("Add", "one b", "d")
        .node("Mul", "x d", "e")
        .node("Mul", "e " + last, "y");
  };
  CHECK(steps(gelu("half")) == "gelu");
  CHECK(steps(gelu("three")) == "div erf add mul mul");
  CHECK(steps(tokens().node("Sigmoid", "x", "s").node("Mul", "s x", "y")) == "silu");
  CHECK(steps(tokens().node("Sigmoid", "x", "s").node("Mul", "s x", "m").node("Add", "m s", "y")) ==
        "sigmoid mul add");
  CHECK(steps(with_numbers()
                  .node("Add", "x three", "a")
                  .node("Clip", "a - six", "b")
                  .node("Mul", "x b", "d")
                  .node("Div", "d six", "y")) == "hard_swish");

  const auto norm = [&](const std::string& of, const std::string& axes) {
    return with_numbers()
        .node("ReduceMean", "x", "mean", axes)
        .node("Sub", "x mean", "centred")
        .node("Pow", of + " two", "square")
        .node("ReduceMean", "square", "variance", axes)
        .node("Add", "variance half", "sum")
        .node("Sqrt", "sum", "deviation")
        .node("Div", of + " deviation", "normal")
        .node("Mul", "c normal", "scaled")
        .node("Add", "scaled c", "y");
  };
  CHECK(steps(norm("centred", "axes=-1")) == "layer_norm");
  CHECK(steps(norm("x", "axes=-1")) == "rms_norm add");
  CHECK(steps(norm("x", "axes=1")) == "pow reduce_mean add sqrt div mul add");
}

TEST_CASE("onnx: shape arithmetic is folded, with symbols from the parameters") {
  const OnnxFile file = OnnxFile()
                            .input("x", "N length 12")
                            .integers("one", {1})
                            .integers("three", {3})
                            .integers("open", {-1})
                            .node("Exp", "x", "unread")
                            .node("Shape", "unread", "shape")
                            .node("Gather", "shape one", "count")
                            .node("Mul", "count three", "more")
                            .node("Concat", "open more", "wanted", "axis=0")
                            .node("Reshape", "x wanted", "r")
                            .node("Softmax", "r", "y");
  CHECK(steps(census_of(file, {"length=5"})) == "softmax");
  CHECK(census_of(file, {"length=5"}).ops[0].output.shape() == Shape{4, 15});
  CHECK(census_of(file, {"length=5", "N=2"}).ops[0].output.shape() == Shape{8, 15});
  CHECK(census_of(file, {"length=5", "batch=3"}).ops[0].output.shape() == Shape{12, 15});
  CHECK_THROWS_WITH(census_of(file), Contains("--param length=N"));
  CHECK_THROWS_WITH(census_of(file, {"lenght=5"}), Contains("did you mean 'length'"));
  CHECK_THROWS_WITH(census_of(file, {"length=5", "N=2", "batch=3"}), Contains("'batch' says 3"));
}

OnnxFile quantised() {
  return image()
      .weights("wq", "8 4 3 3", i8)
      .weights("bias", "8", i32)
      .scalar("s", 0.5)
      .scalar("t", 0.25)
      .scalar("z", 0, u8)
      .node("QuantizeLinear", "x s z", "q");
}

TEST_CASE("onnx: quantised graphs compute on integers") {
  const auto qdq = [](const std::string& last_scale) {
    return quantised()
        .node("DequantizeLinear", "q s z", "a")
        .node("DequantizeLinear", "wq s", "dw")
        .node("DequantizeLinear", "bias s", "db")
        .node("Conv", "a dw db", "c")
        .node("QuantizeLinear", "c t z", "cq")
        .node("DequantizeLinear", "cq t z", "cd")
        .node("MaxPool", "cd", "p", "kernel_shape=2,2")
        .node("QuantizeLinear", "p " + last_scale + " z", "y");
  };
  const OnnxFile linear = quantised()
                              .node("QLinearConv", "q s z wq s z t z bias", "c")
                              .node("MaxPool", "c", "y", "kernel_shape=2,2");
  for (const OnnxFile& file : {qdq("t"), linear}) {
    const Census net = census_of(file);
    REQUIRE(steps(net) == "requantize conv add requantize max_pool");
    CHECK(net.ops[1].inputs[0].dtype() == DataType::u8);
    CHECK(describe(net.ops[1].inputs[1]) == "'wq' [8, 3, 3, 4] i8");
    CHECK(net.ops[2].output.dtype() == DataType::i32);
    CHECK(net.bytes(Role::output) == 7ULL * 7 * 8);
  }
  CHECK_THAT(steps(qdq("s")), Catch::EndsWith("max_pool requantize"));
  CHECK(steps(quantised().node("DequantizeLinear", "q s z", "y")) == "requantize requantize");
  CHECK(steps(quantised()
                  .node("com.microsoft:QLinearAdd", "q s z q s z t z", "a")
                  .node("com.microsoft:QLinearGlobalAveragePool", "a t z s z", "y")) ==
        "requantize add requantize global_avg_pool requantize");

  const Census dynamic = census_of(tokens()
                                       .weights("w", "16 4", i8)
                                       .node("DynamicQuantizeLinear", "x", "q scale zero")
                                       .node("MatMulInteger", "q w zero", "y"));
  CHECK(steps(dynamic) == "reduce_max reduce_max sub div requantize matmul");
  CHECK(dynamic.ops.back().output.dtype() == DataType::i32);
}

TEST_CASE("onnx: Deeploy's floats are integers where its integer operators are") {
  const auto with_factors = [] { return image(10).weights("f", "8 1 1"); };
  const OnnxFile apart =
      with_factors()
          .node("Conv", "x w", "c")
          .node("PACTOps:RequantShift", "c f f", "y", "n_levels_out=256 signed=0");
  const OnnxFile fused = with_factors().node("RequantizedConv", "x w f f", "y", "signed=0");
  for (const OnnxFile& file : {apart, fused}) {
    const Census net = census_of(file);
    REQUIRE(steps(net) == "conv requantize");
    CHECK(net.bytes(Role::weights) == 8 * 4 * 9 + 8 * 4);
    CHECK(net.ops[0].output.dtype() == DataType::i32);
    CHECK(net.ops[1].output.dtype() == DataType::u8);
  }
  const auto alone = [](const std::string& type, const std::string& inputs) {
    return steps(tokens().weights("c", "16").weights("w", "16 16").node(type, inputs, "y"));
  };
  CHECK(alone("RequantizedGemm", "x w c c") == "matmul requantize");
  CHECK(alone("RequantizedAdd", "x x") == "add requantize");
  CHECK(alone("RequantizediGELU", "x c c c") == "gelu requantize");
  CHECK(alone("RequantizediHardswish", "x") == "hard_swish requantize");
  CHECK(alone("RQIntegerDiv", "x x c c c") == "div requantize");
  CHECK(alone("iSoftmax", "x") == "softmax");
  CHECK(alone("iRMSNorm", "x c") == "rms_norm");
  CHECK(alone("IntegerMean", "x") == "reduce_mean");
  CHECK(alone("Quant", "x") == "requantize");
  CHECK(alone("com.microsoft:SoftmaxGrad", "x x") == "softmax_grad");
  CHECK(alone("SGD", "x x") == "sgd");
}

TEST_CASE("onnx: weights may be inputs, made by ConstantOfShape, or in a file that is absent") {
  const OnnxFile stripped = OnnxFile()
                                .input("x", "1 16")
                                .input("w", "16 4")
                                .input("b", "4")
                                .node("MatMul", "x w", "m")
                                .node("Add", "m b", "y");
  const Census net = census_of(stripped, {"batch=2"});
  CHECK(net.elements(Role::weights) == 16 * 4 + 4);
  CHECK(net.elements(Role::input) == 2ULL * 16);
  CHECK_THAT(net.info.warnings.at(0), Contains("'w' and 1 more as weights"));
  CHECK(census_of(stripped, {"inputs=x,w"}).elements(Role::weights) == 4);

  const auto shaped = [](const std::string& file) {
    return tokens()
        .external("shape", 2, file, 8)
        .node("ConstantOfShape", "shape", "w")
        .node("MatMul", "x w", "y");
  };
  const std::array<std::int64_t, 3> stored{0, 16, 7};
  write_scratch("shape.data", {reinterpret_cast<const char*>(stored.data()), sizeof stored});
  CHECK(census_of(shaped("shape.data")).macs == 12ULL * 16 * 7);
  CHECK_THROWS_WITH(census_of(shaped("absent.data")),
                    Contains("values of 'shape', which are absent"));
  CHECK(steps(tokens().external("c", 16, "absent.data", 0).node("Add", "x c", "y")) == "add");
}

TEST_CASE("onnx: local functions and decided branches are inlined") {
  const OnnxFile layer =
      OnnxFile().node("Conv", "a b", "c", "strides=@step").node("Relu", "c", "y");
  const Census net = census_of(image()
                                   .weights("v", "2 8 1 1")
                                   .function("Layer", "a b", layer)
                                   .node("local:Layer", "x w", "c", "step=2,2")
                                   .node("local:Layer", "c v", "y"));
  CHECK(steps(net) == "conv relu conv relu");
  CHECK(net.macs == 4 * 4 * 8 * 36 + 4 * 4 * 2 * 8);
  CHECK(std::set{net.ops[0].origin.name, net.ops[2].origin.name, std::string()}.size() == 3);

  CHECK(steps(tokens()
                  .scalar("no", 0, u8)
                  .node("If", "no", "y")
                  .branch("then_branch", OnnxFile().node("Relu", "x", "y"))
                  .branch("else_branch", OnnxFile().node("Tanh", "x", "y"))) == "tanh");
  CHECK_THROWS_WITH(census_of(tokens()
                                  .function("Again", "a", OnnxFile().node("local:Again", "a", "y"))
                                  .node("local:Again", "x", "y")),
                    Contains("call themselves"));
}

TEST_CASE("onnx: unknown operators are named together, and can be mapped") {
  const OnnxFile file =
      tokens().node("acme:Blend", "x x", "a").node("Warp", "a", "b").node("Warp", "b", "y");
  CHECK_THROWS_WITH(census_of(file), Contains("Blend of acme (1 node), Warp (2 nodes)"));
  const Census net = census_of(file, {"map.Blend=Mul", "map.Warp=Sigmoid"});
  CHECK(steps(net) == "mul sigmoid sigmoid");
  CHECK(net.info.warnings.size() == 2);
  CHECK_THROWS_WITH(census_of(file, {"map.Blend=Mull"}), Contains("did you mean 'Mul'"));
}

TEST_CASE("onnx: a bad graph is refused with its node and cause") {
  CHECK_THROWS_WITH(census_of(image().node("Conv", "x w", "y", "group=2")),
                    Contains("Conv 'Conv_0'") && Contains("in 2 groups do not fit"));
  CHECK_THROWS_WITH(census_of(image().node("Conv", "x w", "y", "strides=0,1")),
                    Contains("'strides'"));
  CHECK_THROWS_WITH(census_of(image().node("Add", "x w", "y")), Contains("do not broadcast"));
  CHECK_THROWS_WITH(census_of(tokens().node("Add", "x lost", "y")), Contains("its input 'lost'"));
  CHECK_THROWS_WITH(census_of(tokens().node("Add", "x y", "y")), Contains("cycle"));
  CHECK_THROWS_WITH(census_of(tokens().input("s", "2", i64).node("Reshape", "x s", "y")),
                    Contains("depend on the data"));
  CHECK_THROWS_WITH(Census(write_scratch("text.onnx", "<html>Not found</html>")),
                    Contains("not an ONNX model"));
  CHECK_THROWS_WITH(Census(write_scratch("lfs.onnx", "version https://git-lfs.github.com/spec/v1")),
                    Contains("git lfs pull"));
}

TEST_CASE("onnx: a file that is cut short is refused, and a damaged one never crashes") {
  for (const std::string& whole : {classifier().bytes(), attention().bytes()}) {
    for (std::size_t at = 0; at < whole.size(); at += 3) {
      CHECK_THROWS_AS(Census(write_scratch("cut.onnx", whole.substr(0, at))), InputError);
      std::string damaged = whole;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 7));
      try {
        const Census read_anyway(write_scratch("damaged.onnx", damaged));
      } catch (const InputError& error) {
        CHECK_THAT(error.what(), Contains("damaged.onnx"));
      }
    }
  }
}

TEST_CASE("onnx: networks run, move the right bytes, and have a row for each node") {
  const OnnxFile neck = image()
                            .floats("twice", {1, 1, 2, 2})
                            .node("Conv", "x w", "c", "strides=2,2 pads=1,1,1,1")
                            .node("Resize", "c - twice", "up")
                            .node("Concat", "up x", "y", "axis=1");
  CHECK(steps(neck) == "conv broadcast copy copy");
  CHECK(census_of(neck).elements(Role::output) == 12ULL * 10 * 10);
  const OnnxFile embedding = OnnxFile()
                                 .input("ids", "2 5", i64)
                                 .weights("table", "100 16")
                                 .scalar("one", 1, i64)
                                 .node("Add", "ids one", "next")
                                 .node("Gather", "table ids", "a")
                                 .node("Gather", "table next", "b")
                                 .node("Einsum", "a b", "y", "equation=bik,bjk->bij");
  CHECK(census_of(embedding).elements(Role::weights) == 100 * 16 + 1 + 10);

  std::vector<Experiment> experiments;
  for (const OnnxFile& file : {classifier(), attention(), neck, embedding}) {
    experiments.push_back({.workload = file.save(), .verify = true});
  }
  const std::vector<Result> results = run_all(experiments);
  CHECK(op(results[0], "Conv_0").macs == 8ULL * 8 * 8 * 36);
  CHECK(results[1].macs == attention_macs);
  CHECK(op(results[1], "MatMul_11").op == "attention");
  CHECK(results[2].macs == 5ULL * 5 * 8 * 36);
  CHECK(results[3].macs == 2ULL * 5 * 5 * 16);
  CHECK(op(results[3], "Gather_2").start >= op(results[3], "Add_0").end);
}

TEST_CASE("onnx: ONNX's own sample networks have their layers and MACs") {
  const std::filesystem::path folder = source_path("../shared/reference/onnx");
  for (const Cells& row : expected_rows(folder)) {
    const std::string file = folder / (row[0] + ".onnx");
    INFO(file);
    const Census net(file);
    CHECK(std::ranges::count(net.ops, &ops::conv, &Operation::kind) == std::stoi(row[2]));
    CHECK(std::ranges::count(net.ops, &ops::matmul, &Operation::kind) == std::stoi(row[3]));
    CHECK(net.macs == std::stoull(row[4]));
    CHECK(Census(file, {"batch=3"}).macs == 3 * net.macs);
  }
}

}  // namespace
}  // namespace millrace::test
