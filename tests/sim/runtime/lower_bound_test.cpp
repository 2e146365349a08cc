#include <fmt/core.h>

#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// These are the peaks of `generic`, in a nanosecond.
constexpr double all_macs = 4.0 * 128 * 128;
constexpr double all_lanes = 4.0 * 64;
constexpr double all_dram_bytes = 256;

void check_bound(LowerBound bound, std::string_view peak, double ns) {
  CHECK(info(bound.peak).name == peak);
  CHECK(to_ns(bound.time) == Approx(ns).margin(0.01));
}

std::string in_role(const char* name, const std::string& shape, const char* role) {
  return tensor(name, shape, "auto", "i8", fmt::format(R"("role": "{}")", role));
}

TEST_CASE("lower bound: each peak sets that of the work that needs it most") {
  const std::string square = "1024, 1024";
  const Result result = run_one(
      {trace(tensor("a", square, "l2") + tensor("b", square, "l2") + tensor("c", square, "l2") +
                 tensor("far", square, "dram") + tensor("host", square, "host") +
                 tensor("image", "1, 64, 64, 64", "dram") + tensor("small", "1, 16, 16, 64", "l2"),
             R"({"op": "matmul", "name": "product", "a": "a", "b": "b", "to": "c"},
         {"op": "gelu", "name": "gelu", "inputs": "a", "to": "c"},
         {"op": "copy", "name": "load", "from": "far", "to": "a"},
         {"op": "copy", "name": "move", "from": "b", "to": "c"},
         {"op": "copy", "name": "upload", "from": "host", "to": "far"},
         {"op": "max_pool", "name": "skips", "inputs": "image", "to": "small", "kernel": 2, "stride": 4})")});
  constexpr double mebi = 1 << 20;
  check_bound(op(result, "product").lower_bound, "macs", 1024 * mebi / all_macs);
  check_bound(op(result, "gelu").lower_bound, "vector", 5 * mebi / all_lanes);
  check_bound(op(result, "load").lower_bound, "dram", mebi / all_dram_bytes);
  check_bound(op(result, "move").lower_bound, "l2", 2 * mebi / 1024);
  // Sixteen lanes of 16 GT/s carry 128 bits in 130.
  const double upload_ns = mebi / (16 * 16 / 8.0 * 128 / 130);
  check_bound(op(result, "upload").lower_bound, "pcie", upload_ns);
  check_bound(result.lower_bound, "pcie", upload_ns);
  // The pool reads only half of the rows and of the columns.
  CHECK(to_ns(op(result, "skips").lower_bound.time) == Approx(32 * 32 * 64 / all_dram_bytes));
}

TEST_CASE("lower bound: it is the same for any mapping, and counts no temporary") {
  const std::string image = "1, 32, 32, 64";
  const std::string network = trace(
      in_role("x", image, "state") + in_role("t", image, "temporary") +
          in_role("u", image, "temporary") + in_role("y", image, "state") +
          in_role("w", "64, 3, 3, 64", "weights"),
      R"({"op": "conv", "input": "x", "weights": "w", "to": "t", "pad": 1}, {"op": "relu", "inputs": "t", "to": "u"},
         {"op": "conv", "input": "u", "weights": "w", "to": "y", "pad": 1})");
  std::vector<Experiment> mappings;
  for (const char* choice : {"buffers=2", "fuse=false", "activations_in=[]", "strip.height=8",
                             "strip.width=8", "cores=1"})
    mappings.push_back({network, {"dram.channels=1", std::string("compile.") + choice}});
  for (const Result& result : run_all(mappings)) {
    // The input, the output and the shared weights pass one channel once.
    check_bound(result.lower_bound, "dram", (2 * 32 * 32 * 64 + 64 * 9 * 64) / 32.0);
    CHECK(result.lower_bound.time <= result.time);
  }
}

TEST_CASE("lower bound: what fits on chip may be loaded ahead, stay, or be cached") {
  const std::string layer =
      trace(in_role("x", "1, 1024", "state") + in_role("y", "1, 1024", "state") +
                in_role("w", "1024, 1024", "weights"),
            R"({"op": "matmul", "a": "x", "b": "w", "to": "y"})");
  const std::vector<std::string> small{"dram.channels=1", "l2.size=256KiB", "cores.l1.size=64KiB"};
  const std::string twice =
      trace(tensor("x", "1048576", "dram") + tensor("y", "1048576", "l1:0"),
            R"({"op": "repeat", "count": 2, "ops": [{"op": "copy", "from": "x", "to": "y"}]})");
  const std::vector<Result> results = run_all({{layer, small, {"iterations=3"}},
                                               {layer, {"dram.channels=1"}, {"iterations=3"}},
                                               {twice},
                                               {twice, {"l2.mode=cache"}}});
  constexpr double all = (1 << 20) + 2 * 1024;
  constexpr double on_chip = 512 << 10;
  check_bound(results[0].ops[0].lower_bound, "dram", (all - on_chip) / 32);
  check_bound(results[0].lower_bound, "dram", (all + 2 * (all - on_chip)) / 32);
  check_bound(results[1].lower_bound, "dram", all / 32);
  check_bound(results[2].lower_bound, "dram", 2 * (1 << 20) / all_dram_bytes);
  check_bound(results[3].lower_bound, "dram", (1 << 20) / all_dram_bytes);
}

TEST_CASE("lower bound: what a core wrote to a cache need not come from DRAM") {
  const Result result = run_one(
      {trace(
           tensor("x", "65536", "dram") + tensor("y", "65536", "l1:0"),
           R"({"op": "write", "tensor": "x", "size": 128}, {"op": "copy", "from": "x", "to": "y"})"),
       {"l2.mode=cache"}});
  CHECK(memory(result, "dram").traffic.bytes() == 0_B);
  // Only the writes to the four L1s are left.
  check_bound(result.lower_bound, "l1", 65536 / (4 * 1024.0));
}

TEST_CASE("lower bound: engines that differ may each run what they are good at") {
  // Only core 0 multiplies f32, at a quarter of its rate, while core 1 takes the i8 product.
  const std::vector<std::string> settings{"cores.count=2",
                                          "cores.overrides.1.engines.matrix.mac_rate.f32=0"};
  const auto operands = [](const std::string& core, const char* dtype, const std::string& rows) {
    return tensor("a" + core, rows + ", 128", "l1:" + core, dtype) +
           tensor("b" + core, "128, 128", "l1:" + core, dtype) +
           tensor("c" + core, rows + ", 128", "l1:" + core, dtype);
  };
  const Result result = run_one({trace(operands("0", "f32", "768") + operands("1", "i8", "3072"),
                                       R"({"op": "matmul", "a": "a0", "b": "b0", "to": "c0"},
                                          {"op": "matmul", "a": "a1", "b": "b1", "to": "c1"})"),
                                 settings});
  check_bound(result.ops[0].lower_bound, "macs", 3072);
  check_bound(result.ops[1].lower_bound, "macs", 3072 / 2.0);
  check_bound(result.lower_bound, "macs", 3072);
  CHECK(result.time < result.ops[0].lower_bound.time + result.ops[1].lower_bound.time);
}

TEST_CASE("lower bound: an attention counts only what its mask lets through") {
  const auto attention = [](const char* queries, const std::string& mask) {
    const std::string shape = fmt::format("1, 4, {}, 64", queries);
    return Experiment{
        trace(tensor("q", shape, "dram") + tensor("k", "1, 2, 512, 64", "dram") +
                  tensor("v", "1, 2, 512, 64", "dram") + tensor("o", shape, "dram"),
              R"({"op": "attention", "q": "q", "k": "k", "v": "v", "to": "o", )" + mask + "}"),
        {"dram.channels=1", "cores.engines.vector.lanes=16"}};
  };
  const std::vector<Result> results = run_all(
      {attention("512", R"("causal": true)"), attention("1", R"("causal": true, "window": 128)")});
  // A score takes four passes of an online softmax.
  check_bound(results[0].lower_bound, "vector", 4 * (512.0 * 513 / 2) * 4 / (4 * 16));
  check_bound(results[1].lower_bound, "dram", (2 * 2 * 128 * 64 + 2 * 4 * 64) / 32.0);
  for (const Result& result : results)
    CHECK(result.ops[0].lower_bound.time <= result.ops[0].duration());
}

TEST_CASE("lower bound: operations that are fast-forwarded have theirs") {
  const Result result = run_one({trace(
      tensor("block", "262144", "dram") + tensor("buffer", "262144", "l1:0"),
      R"({"op": "repeat", "count": 3000, "ops": [{"op": "copy", "from": "block", "to": "buffer"}]})")});
  CHECK(result.detailed_share() < 0.9);
  check_bound(result.lower_bound, "dram", 3000 * 1024);
  CHECK(std::ranges::all_of(result.ops, [](const OperationResult& op) {
    return op.lower_bound.time == 1024_ns && op.duration() >= 1024_ns;
  }));
}

TEST_CASE("weight width: i4 weights on tpuv3 gain what the array's width allows") {
  const auto gemv = [](const char* dtype, const char* width) {
    return Experiment{
        trace(tensor("x", "1, 1024", "l1:0", "bf16") + tensor("y", "1, 1024", "l1:0", "bf16") +
                  tensor("w", "1024, 1024", "l1:0", dtype),
              R"({"op": "matmul", "a": "x", "b": "w", "to": "y"})"),
        {std::string("cores.engines.matrix.weight_width=") + width},
        {},
        "tpuv3"};
  };
  const std::vector<Result> results =
      run_all({gemv("bf16", "0"), gemv("i4", "0"), gemv("bf16", "256B"), gemv("i4", "256B")});
  // Each of two arrays takes 32 folds. A fold of i4 has 8 KiB, and the last drains in 255 cycles.
  for (const std::size_t i : {0, 1, 2})
    CHECK(results[i].ops[0].compute_cycles == Cycles{32 * 128 + 255});
  CHECK(results[3].ops[0].compute_cycles == Cycles{32 * 32 + 255});
  check_bound(results[3].lower_bound, "macs", 32 * 32 / 0.94);
}

}  // namespace
}  // namespace millrace::test
