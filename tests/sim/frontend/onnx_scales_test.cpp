#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// 256 x 64 weights of 4 bits, in blocks of 32.
OnnxFile n_bits(const std::string& inputs, const std::string& attributes = "bits=4") {
  return OnnxFile(21)
      .input("x", "1 256")
      .weights("w", "64 8 16", OnnxFile::u8)
      .weights("s", "512")
      .weights("packed", "256", OnnxFile::u8)
      .weights("order", "256", OnnxFile::i32)
      .node("com.microsoft:MatMulNBits", inputs, "y", "K=256 N=64 block_size=32 " + attributes);
}

// The matrix "d" is 128 x 40, of 4 bits.
OnnxFile blocked_matrix(const std::string& input, const std::string& scales,
                        const std::string& attributes) {
  return OnnxFile(21)
      .input("x", input)
      .weights("w", "128 40", OnnxFile::i4)
      .weights("s", scales)
      .weights("z", scales, OnnxFile::i4)
      .node("DequantizeLinear", "w s z", "d", attributes);
}
OnnxFile blocked_along_rows(const std::string& input) {
  return blocked_matrix(input, "4 40", "axis=0 block_size=32");
}
constexpr std::uint64_t blocked_matrix_bytes = 128 * 40 / 2 + 4 * 40 * 4 + 4 * 40 / 2;

OnnxFile filters_by_channel() {
  return OnnxFile()
      .input("x", "1 4 6 6", OnnxFile::u8)
      .weights("w", "8 4 3 3", OnnxFile::i8)
      .weights("ws", "8")
      .weights("wz", "8", OnnxFile::i8)
      .scalar("s", 0.5)
      .scalar("z", 0, OnnxFile::u8);
}

OnnxFile blocked_table() {
  return OnnxFile(21)
      .input("ids", "2 5", OnnxFile::i64)
      .weights("table", "100 32", OnnxFile::u8)
      .weights("s", "100 2", OnnxFile::f16)
      .weights("z", "100 1", OnnxFile::u8)
      .node("com.microsoft:GatherBlockQuantized", "table ids s z", "y", "block_size=32");
}

TEST_CASE("onnx scales: MatMulNBits reads its scales, zero points and row order") {
  constexpr std::uint64_t weights = 256 * 64 / 2 + 8 * 64 * 4;
  const Census net = census_of(n_bits("x w s"));
  REQUIRE(steps(net) == "matmul");
  CHECK(net.ops[0].inputs.at(2).shape() == Shape{8, 64});
  CHECK(weights_read(net) == weights);
  CHECK(weights_read(census_of(n_bits("x w s packed"))) == weights + 8UL * 64 / 2);
  CHECK(weights_read(census_of(n_bits("x w s - order"))) == weights + 256UL * 4);
  CHECK_THROWS_WITH(census_of(n_bits("x w s", "bits=3")), Catch::Contains("'bits' is 3"));
  CHECK_THROWS_WITH(census_of(n_bits("x w order")), Catch::Contains("each block of 32"));
}

TEST_CASE("onnx scales: they follow dequantised weights into their product") {
  const std::vector<OnnxFile> files{
      blocked_along_rows("2 128").node("MatMul", "x d", "y"),
      blocked_along_rows("2 40").node("Gemm", "x d", "y", "transB=1"),
      blocked_along_rows("2 40").node("Transpose", "d", "t").node("MatMul", "x t", "y"),
      blocked_along_rows("2 128").node("Cast", "d", "c", "to=10").node("MatMul", "x c", "y"),
      blocked_along_rows("40 2").node("MatMul", "d x", "y"),
      blocked_along_rows("2 128").node("Einsum", "x d", "y", "equation=mk,kn->mn"),
      blocked_along_rows("4 2 32")
          .integers("heads", {4, 32, 40})
          .node("Reshape", "d heads", "r")
          .node("MatMul", "x r", "y"),
      blocked_along_rows("2 128")
          .node("Split", "d", "a b", "axis=1")
          .node("Concat", "b a", "c", "axis=1")
          .node("MatMul", "x c", "y")};
  for (const OnnxFile& file : files) {
    INFO(&file - files.data());
    const Census net = census_of(file);
    CHECK(net.macs == 2UL * 128 * 40);
    CHECK(weights_read(net) == blocked_matrix_bytes);
    CHECK_THAT(steps(net), !Catch::Contains("requantize"));
  }
  // A scale for each row of the first operand multiplies the result.
  const Census rows = census_of(blocked_matrix("40 2", "128", "axis=0").node("MatMul", "d x", "y"));
  CHECK(steps(rows) == "matmul mul mul");
  CHECK(rows.elements(Role::weights) == 128 * 40 + 2 * 128);
  CHECK_THROWS_WITH(
      census_of(blocked_matrix("2 128", "4 40", "axis=0 block_size=16").node("MatMul", "x d", "y")),
      Catch::Contains("each block of 16"));
}

TEST_CASE("onnx scales: filters bring a scale and a zero point for each channel") {
  const auto bytes_of_conv = [](const OnnxFile& file) {
    Census net = census_of(file);
    std::erase_if(net.ops, [](const Operation& op) { return !op.is(ops::conv); });
    return weights_read(net);
  };
  constexpr std::uint64_t filters = 8UL * 4 * 9;
  CHECK(bytes_of_conv(filters_by_channel().node("QLinearConv", "x s z w ws wz s z", "y")) ==
        filters + 8UL * 4 + 8);
  CHECK(bytes_of_conv(filters_by_channel().node("ConvInteger", "x w z wz", "y")) == filters + 8);
  CHECK(bytes_of_conv(filters_by_channel()
                          .node("DequantizeLinear", "x s z", "a")
                          .node("DequantizeLinear", "w ws wz", "d", "axis=0")
                          .node("Conv", "a d", "y")) == filters + 8UL * 4 + 8);
  CHECK(census_of(OnnxFile()
                      .input("x", "1 8 6 6")
                      .weights("w", "8 4 2 2", OnnxFile::i8)
                      .weights("s", "4")
                      .node("DequantizeLinear", "w s", "d", "axis=1")
                      .node("ConvTranspose", "x d", "y", "strides=2,2"))
            .bytes(Role::weights) == 8 * 4 * 4 + 4 * 4);
}

TEST_CASE("onnx scales: integer products read those of each column") {
  const auto bytes_of = [](const std::string& type, const std::string& inputs) {
    return weights_read(census_of(OnnxFile()
                                      .input("x", "2 16", OnnxFile::u8)
                                      .weights("w", "16 12", OnnxFile::i8)
                                      .weights("ws", "12")
                                      .weights("wz", "12", OnnxFile::i8)
                                      .scalar("s", 0.5)
                                      .scalar("z", 0, OnnxFile::u8)
                                      .node(type, inputs, "y")));
  };
  constexpr std::uint64_t integers = 16 * 12 + 12;
  constexpr std::uint64_t scaled = integers + 12UL * 4;
  CHECK(bytes_of("MatMulInteger", "x w z wz") == integers);
  CHECK(bytes_of("MatMulIntegerToFloat", "x w s ws z wz") == scaled);
  CHECK(bytes_of("DynamicQuantizeMatMul", "x w ws wz") == scaled);
  // These two also read the scale of their result.
  CHECK(bytes_of("QLinearMatMul", "x s z w ws wz s z") == scaled + 4);
  CHECK(bytes_of("QGemm", "x s z w ws wz - s z") == scaled + 4);
}

TEST_CASE("onnx scales: a gather takes those of its rows") {
  const Census net = census_of(blocked_table());
  CHECK(net.bytes(Role::weights) == 100 * 32 + 100 * 2 * 2 + 100);
  REQUIRE_THAT(steps(net),
               Catch::StartsWith("gather gather gather") && Catch::EndsWith("requantize"));
  CHECK(net.ops[1].output.bytes().count() == 10UL * 2 * 2);
  CHECK(net.bytes(Role::output) == 10UL * 64 * 2);

  CHECK(steps(OnnxFile()
                  .input("ids", "5", OnnxFile::i64)
                  .weights("table", "100 32", OnnxFile::i8)
                  .weights("s", "100")
                  .node("DequantizeLinear", "table s", "d", "axis=0")
                  .node("Gather", "d ids", "y")) == "gather gather requantize");
}

TEST_CASE("onnx scales: blocks of activations are read with theirs") {
  // 70 columns are two blocks of 32 and one of 6.
  for (const std::string columns : {"96", "70"}) {
    const auto blocks = [&](OnnxFile::Type type) {
      return OnnxFile(21).input("x", "8 " + columns, type).weights("s", "8 3");
    };
    const std::string form = "axis=1 block_size=32";
    CHECK(weights_read(census_of(blocks(OnnxFile::f32).node("QuantizeLinear", "x s", "y", form))) ==
          8UL * 3 * 4);
    CHECK(weights_read(census_of(blocks(OnnxFile::i8)
                                     .node("DequantizeLinear", "x s", "d", form)
                                     .node("Relu", "d", "y"))) == 8UL * 3 * 4);
  }
}

TEST_CASE("onnx scales: they come out of DRAM") {
  const std::vector<Result> results =
      run_all({{.workload = n_bits("x w s packed").save(), .verify = true},
               {.workload = blocked_table().save(), .verify = true}});
  CHECK(memory(results[0], "dram").traffic.reads.bytes.count() >=
        256 * 64 / 2 + 8 * 64 * 4 + 8 * 64 / 2);
  CHECK(memory(results[1], "dram").traffic.reads.bytes.count() >= 10UL * (32 + 2 * 2 + 1));
}

}  // namespace
}  // namespace millrace::test
