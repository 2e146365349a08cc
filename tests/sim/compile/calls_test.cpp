#include "sim/machine/config.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Two products in a row, each with 64 KiB of weights.
std::string two_calls(const std::string& first, const std::string& last) {
  const auto role = [](const std::string& name) { return R"("role": ")" + name + '"'; };
  return trace(tensor("x", "1, 256", "auto", "i8", role(first)) +
                   tensor("v", "256, 256", "auto", "i8", role("weights")) +
                   tensor("w", "256, 256", "auto", "i8", role("weights")) +
                   tensor("t", "1, 256", "auto", "i8", role("temporary")) +
                   tensor("y", "1, 256", "auto", "i8", role(last)),
               R"({"op": "matmul", "name": "one", "a": "x", "b": "v", "to": "t"},
                  {"op": "matmul", "name": "two", "a": "t", "b": "w", "to": "y"},)");
}

const OperationResult& row(const Result& result, const std::string& name, std::uint64_t iteration) {
  const auto found = std::ranges::find_if(result.ops, [&](const OperationResult& op) {
    return op.name == name && op.iteration == iteration;
  });
  REQUIRE(found != result.ops.end());
  return *found;
}

TEST_CASE("calls: an instance's iterations follow one another, and instances overlap") {
  const Result result = run_one({two_calls("input", "output"),
                                 {"host.call=100us", "host.call_start=20us", "compile.instances=2",
                                  "compile.weights_run_ahead=false"},
                                 {"iterations=4"}});
  for (const std::uint64_t first : {0, 1}) {
    CHECK(row(result, "upload x", first).start >= 100_us);
    CHECK(row(result, "upload x", first).start < 105_us);
    const OperationResult& call = row(result, "host call", first + 2);
    CHECK(call.start == row(result, "download y", first).end);
    CHECK(call.duration() == 100_us);
    CHECK(row(result, "upload x", first + 2).start >= call.end);
    // The start is a part of the first operation, and of no other.
    const OperationResult& one = row(result, "one", first + 2);
    CHECK(one.op == "matmul");
    CHECK(one.start == row(result, "upload x", first + 2).end);
    CHECK(one.duration() > 20_us);
    CHECK(row(result, "two", first + 2).duration() < 5_us);
  }
  const auto on_device = [&](std::uint64_t iteration) {
    return to_ns(row(result, "two", iteration).end - row(result, "one", iteration).start);
  };
  CHECK(result.iterations.device_latency_ns == Approx((on_device(2) + on_device(3)) / 2));
}

TEST_CASE("calls: without transfers only the start is paid, and alone it lets transfers overlap") {
  const std::vector<Result> results = run_all(
      {{two_calls("state", "state"), {"host.call=1ms", "host.call_start=20us"}, {"iterations=3"}},
       {two_calls("input", "output"), {"host.call_start=20us"}, {"iterations=3"}}});
  CHECK(results[0].time > 60_us);
  CHECK(results[0].time < 70_us);
  CHECK(row(results[1], "upload x", 1).end < row(results[1], "two", 0).end);
  CHECK(row(results[1], "one", 1).start == row(results[1], "two", 0).end);
}

TEST_CASE("compiler: weights that may not run ahead are loaded after the wait") {
  const std::vector<std::string> ahead{"host.call_start=20us", "cores.count=1",
                                       "dma.width=64B",        "compile.staging=off",
                                       "compile.tile.n=256",   "compile.tile.k=256"};
  std::vector<std::string> behind = ahead;
  behind.emplace_back("compile.weights_run_ahead=false");
  const std::string layers = two_calls("state", "state");
  const std::vector<Result> results = run_all({{layers, ahead}, {layers, behind}});
  // Each layer's weights take at least 1024 cycles on that data path.
  CHECK(results[1].time >= results[0].time + 2048_ns);
}

TEST_CASE("compiler: weights stay out of the reserved part of L2") {
  const auto run_with = [](const std::string& reserved) {
    return Experiment{two_calls("state", "state"),
                      {"l2.size=1MiB", "compile.staging=off", "compile.reserved.l2=" + reserved},
                      {"iterations=3"}};
  };
  const std::vector<Result> results =
      run_all({run_with("0B"), run_with("900KiB"), run_with("2MiB")});
  // Both matrices fit, one does, or none. The activations add far less than a matrix.
  const auto matrices_read = [&](std::size_t i) {
    return memory(results[i], "dram").traffic.reads.bytes.count() / 65536;
  };
  CHECK(matrices_read(0) == 2);
  CHECK(matrices_read(1) == 1 + 3);
  CHECK(matrices_read(2) == 3 + 3);
}

TEST_CASE("compiler: instances follow the cores unless they are given") {
  const auto instances = [](const std::string& setting) {
    return load_config("generic", {"compile.cores_per_instance=2", setting}).compile.instances;
  };
  CHECK(instances("cores.count=8") == 4);
  CHECK(instances("cores.count=1") == 1);
  CHECK(instances("compile.instances=3") == 3);
}

}  // namespace
}  // namespace millrace::test
