#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// It has five steps of three sequences, with 16 inputs and a state of 8.
OnnxFile recurrent_file(const std::string& type, int gates, int directions,
                        const std::string& attributes, const std::string& outputs = "y") {
  return OnnxFile()
      .input("x", attributes.find("layout=1") != std::string::npos ? "3 5 16" : "5 3 16")
      .weights("w", fmt::format("{} {} 16", directions, 8 * gates))
      .weights("r", fmt::format("{} {} 8", directions, 8 * gates))
      .weights("b", fmt::format("{} {}", directions, 16 * gates))
      .node(type, "x w r b", outputs, attributes);
}

OnnxFile decoding_heads(const std::string& attributes) {
  return OnnxFile()
      .input("qkv", "2 1 64")
      .input("k", "2 2 9 8")
      .input("v", "2 2 9 8")
      .weights("cos", "32 4")
      .node("com.microsoft:GroupQueryAttention", "qkv - - k v - - cos cos", "y",
            "num_heads=4 kv_num_heads=2 " + attributes);
}

OnnxFile embedding_and_attention() {
  return OnnxFile()
      .input("ids", "2 6", OnnxFile::i32)
      .input("mask", "2 6", OnnxFile::i32)
      .weights("words", "50 16")
      .weights("positions", "32 16")
      .weights("g", "16")
      .weights("w", "16 48")
      .weights("b", "48")
      .node("com.microsoft:EmbedLayerNormalization", "ids - words positions - g g", "x")
      .node("com.microsoft:Attention", "x w b mask", "y", "num_heads=2 unidirectional=1");
}

TEST_CASE("onnx: a recurrent layer multiplies its inputs once, and its state in each step") {
  constexpr std::uint64_t gate = 5ULL * 3 * 8 * (16 + 8);
  CHECK(census_of(recurrent_file("RNN", 1, 1, "direction=reverse")).macs == gate);
  CHECK(census_of(recurrent_file("GRU", 3, 1, "")).macs == 3 * gate);
  CHECK(census_of(recurrent_file("GRU", 3, 2, "direction=bidirectional linear_before_reset=1"))
            .macs == 6 * gate);
  const Census lstm = census_of(recurrent_file("LSTM", 4, 1, "layout=1", "- y"));
  CHECK(lstm.macs == 4 * gate);
  CHECK(std::ranges::count(lstm.ops, &ops::matmul, &Operation::kind) == 1 + 5);
  CHECK(lstm.elements(Role::output) == 3ULL * 8);
  // Besides the matrices there are one bias, and two initial states.
  CHECK(lstm.elements(Role::weights) == 32 * (16 + 8) + 32 + 2 * 3 * 8);
  CHECK_THROWS_WITH(census_of(recurrent_file("LSTM", 3, 1, "")), Contains("do not go together"));
}

TEST_CASE("onnx: the batch of a time-major recurrent layer is its second axis") {
  const auto lstm = [](OnnxFile inputs) {
    return inputs.weights("w", "1 32 16")
        .weights("r", "1 32 8")
        .node("Relu", "x", "a")
        .node("LSTM", "a w r - - h h", "y");
  };
  constexpr std::uint64_t sequence = 5ULL * 32 * (16 + 8);
  for (const OnnxFile& inputs : {OnnxFile().input("x", "5 1 16").input("h", "1 1 8"),
                                 OnnxFile().input("x", "5 1 16").weights("h", "1 1 8"),
                                 OnnxFile().input("x", "5 n 16").input("h", "1 n 8")}) {
    const OnnxFile file = lstm(inputs);
    CHECK(census_of(file).macs == sequence);
    CHECK(census_of(file, {"batch=4"}).macs == 4 * sequence);
  }
  CHECK(census_of(recurrent_file("LSTM", 4, 1, "layout=1"), {"batch=4"}).macs == 4 * sequence);
}

TEST_CASE("onnx: the attention operators of ONNX Runtime count the pairs that meet") {
  CHECK(census_of(decoding_heads("do_rotary=1")).macs == 2ULL * 4 * 10 * 16);
  CHECK(census_of(decoding_heads("local_window_size=3")).macs == 2ULL * 4 * 3 * 16);
  CHECK(census_of(embedding_and_attention()).macs == 12ULL * 16 * 48 + 2ULL * 2 * 21 * 16);
  const OnnxFile cross = OnnxFile()
                             .input("q", "1 3 16")
                             .input("kv", "1 7 2 2 8")
                             .node("com.microsoft:MultiHeadAttention", "q kv", "y", "num_heads=2");
  CHECK(steps(cross) == "attention");
  CHECK(census_of(cross).macs == 2ULL * 3 * 7 * 16);
  CHECK(steps(OnnxFile()
                  .input("x", "1 3 16")
                  .input("at", "1 3", OnnxFile::i64)
                  .weights("cos", "9 4")
                  .node("com.microsoft:RotaryEmbedding", "x at cos cos", "y"))
            .starts_with("gather gather rope"));
}

TEST_CASE("onnx: sequence operators run, with their bytes verified") {
  std::vector<Experiment> experiments;
  for (const OnnxFile& file : {recurrent_file("LSTM", 4, 2, "direction=bidirectional"),
                               recurrent_file("GRU", 3, 1, "clip=3"), decoding_heads("do_rotary=1"),
                               embedding_and_attention()}) {
    experiments.push_back({.workload = file.save(), .verify = true});
  }
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    CHECK(results[i].macs == Census(experiments[i].workload).macs);
  }
}

TEST_CASE("onnx: a parameter gives the input that decides a branch") {
  const OnnxFile file = OnnxFile()
                            .input("x", "2 16")
                            .input("cached", "1", OnnxFile::u8)
                            .node("If", "cached", "y")
                            .branch("then_branch", OnnxFile().node("Relu", "x", "y"))
                            .branch("else_branch", OnnxFile().node("Tanh", "x", "y"));
  CHECK(steps(census_of(file, {"cached=true"})) == "relu");
  CHECK(steps(census_of(file, {"cached=0"})) == "tanh");
  CHECK_THROWS_WITH(census_of(file), Contains("--param INPUT=VALUE"));
}

TEST_CASE("onnx: a graph is cut at named tensors") {
  const auto between = [](const std::string& first) {
    return OnnxFile()
        .input("x", "n 16")
        .weights("w", "16 4")
        .node(first, "x", "12")
        .node("MatMul", "12 w", "scores")
        .node("NonMaxSuppression", "scores", "y");
  };
  CHECK(steps(census_of(between("Relu"), {"to=scores"})) == "relu matmul");
  const Census inferred = census_of(between("Relu"), {"from=12", "to=scores", "batch=3"});
  CHECK(steps(inferred) == "matmul");
  CHECK(inferred.elements(Role::input) == 3ULL * 16);
  CHECK(census_of(between("Decode"), {"from=12", "to=scores", "shape.12=5x16"}).macs ==
        5ULL * 16 * 4);
  CHECK_THROWS_WITH(census_of(between("Decode"), {"from=12", "to=scores"}), Contains("shape.12="));
  for (const char* starts : {"from=scores", "from=12,scores"}) {
    CHECK_THROWS_WITH(census_of(between("Relu"), {starts, "to=12", "shape.scores=1x4"}),
                      Contains("no output depends on 'scores'"));
  }
  CHECK_THROWS_WITH(census_of(between("Relu"), {"from=12,scores", "to=scores", "shape.12=1x16"}),
                    Contains("no output depends on '12'"));
  CHECK_THROWS_WITH(census_of(between("Relu"), {"to=score"}),
                    Contains("no node gives a tensor 'score'"));
}

TEST_CASE("onnx: real exports have the MACs that were counted for them") {
  const std::filesystem::path folder = source_path("../shared/reference/onnx-exports");
  if (!std::filesystem::exists(folder)) {
    WARN("skipped: there is no " << folder);
    SUCCEED();
    return;
  }
  CHECK(Census(folder / "dtln_1.onnx").macs == 361'088);
  // That count has the products of five transposed convolutions that only the cropped outputs take:
  // 10, 4 and 2 rows of 33 pixels in three, and two taps at the ends of the other two.
  constexpr std::uint64_t cropped = (10 + 4 + 2) * 33 * 16 * 9 + 2 * 16 * 8 + 2 * 16 * 2;
  CHECK(Census(folder / "gtcrn_simple.onnx").macs == 496'976 - cropped);
  // Five layers of width 32 have an MLP of 128, and the head has 1,000 outputs.
  CHECK(Census(folder / "genai_gpt2_past_fp16.onnx",
               {"seq_len=1", "past_seq_len=9", "total_seq_len=10"})
            .macs == 5 * (12 * 32 * 32 + 2 * 32 * 10) + 32 * 1000);
}

}  // namespace
}  // namespace millrace::test
