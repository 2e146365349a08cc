#include <fmt/format.h>

#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::string with_role(const std::string& name, const std::string& shape, const std::string& role) {
  return tensor(name, shape, "auto", "i8", fmt::format(R"("role": "{}")", role));
}

// Two products of 256^3 with a relu between them. Each tensor has 64 KiB.
std::string two_layers(const std::string& more = "") {
  std::string tensors;
  for (const auto& [name, role] : {std::pair("x", "input"),
                                   {"w1", "weights"},
                                   {"w2", "weights"},
                                   {"h", "temporary"},
                                   {"r", "temporary"},
                                   {"y", "output"}}) {
    tensors += with_role(name, "256, 256", role);
  }
  return trace(
      tensors,
      R"({"op": "matmul", "name": "first", "a": "x", "b": "w1", "to": "h"}, {"op": "relu", "name": "relu", "inputs": "h", "to": "r"},
                           {"op": "matmul", "name": "second", "a": "r", "b": "w2", "to": "y"})" +
          more);
}

// Each operation with what is fused to it, and the memories of its second input and its result.
std::string outline(const Experiment& experiment) {
  const Compiled compiled(experiment);
  std::vector<std::string> lines;
  for (const Task& task : compiled.tasks) {
    if (task.role == Task::Role::part) continue;
    std::string& line = lines.emplace_back(task.op_name());
    for (const FusedStep& step : task.action.then) line += fmt::format("+{}", step.function->name);
    line += fmt::format(" {}>{}", compiled.memories[task.action.inputs.back().memory()].name,
                        compiled.memories[task.action.output.memory()].name);
  }
  return fmt::format("{}", fmt::join(lines, ", "));
}

TEST_CASE("network: results stay on the chip where they fit, and steps join their makers") {
  const auto middle = [](const std::vector<std::string>& settings) {
    const std::string all = outline({two_layers(), settings});
    CHECK(all.starts_with("copy host>dram, "));
    CHECK(all.ends_with(", copy dram>host"));
    return all.substr(16, all.size() - 32);
  };
  CHECK(middle({}) == "matmul+relu dram>l2, matmul dram>dram");
  CHECK(middle({"cores.count=1"}) == "matmul+relu dram>l1:0, matmul dram>dram");
  CHECK(middle({"l2.size=32KiB"}) == "matmul+relu dram>dram, matmul dram>dram");
  CHECK(middle({"compile.ops.first.activations_in=dram"}) ==
        "matmul+relu dram>dram, matmul dram>dram");
  CHECK(middle({"compile.fuse=false", "l2.size=96KiB"}) ==
        "matmul dram>l2, relu l2>dram, matmul dram>dram");
  CHECK(middle({"memories.wmem.size=96KiB", "compile.weights_in=wmem"}) ==
        "matmul+relu wmem>l2, matmul dram>dram");
  // A second reader needs the result as it was.
  CHECK_THAT(outline({two_layers(R"(, {"op": "add", "inputs": ["h", "y"], "to": "y"})")}),
             Contains("relu l2>l2"));
  CHECK_THROWS_WITH(middle({"compile.weights_in=wmem"}), Contains("unknown memory 'wmem'"));
}

TEST_CASE("network: a temporary's room is used again, and a concatenation moves nothing") {
  std::string tensors = with_role("t0", "65536", "state");
  std::string ops;
  for (int i = 1; i <= 4; ++i) {
    tensors += with_role(fmt::format("t{}", i), "65536", "temporary");
    ops += fmt::format(R"({{"op": "relu", "inputs": "t{}", "to": "t{}"}},)", i - 1, i);
  }
  CHECK(outline({trace(tensors, ops), {"l2.size=128KiB", "compile.fuse=false"}}) ==
        "relu dram>l2, relu l2>l2, relu l2>l2, relu l2>l2");
  CHECK(outline({trace(tensors + with_role("both", "2, 65536", "state"),
                       ops + R"({"op": "copy", "from": "t4", "to": "both[1]"})")}) ==
        "relu+relu+relu+relu dram>dram");
}

TEST_CASE("network: an intermediate never reaches DRAM, and weights load ahead of their layer") {
  const std::vector<Result> results =
      run_all({{two_layers()}, {two_layers(), {"dram.controller.latency=20us"}}});
  // The upload and the result are written. The input, the weights and the download are read.
  CHECK(memory(results[0], "dram").traffic.writes.bytes == 128_KiB);
  CHECK(memory(results[0], "dram").traffic.reads.bytes <= 64_KiB * 5);
  CHECK(op(results[1], "second").start >= op(results[1], "first").end);
  // It waits once for DRAM, to store its result. Had it loaded its weights itself, it would twice.
  CHECK(op(results[1], "second").duration() < 30_us);
}

TEST_CASE("network: a load of weights still waits for whoever writes them") {
  const std::string tensors = tensor("new", "64, 64", "host") +
                              with_role("w", "64, 64", "weights") +
                              with_role("y", "64, 64", "state");
  const Result result = run_one(
      {.workload = trace(
           tensors,
           R"({"op": "copy", "from": "new", "to": "w"}, {"op": "relu", "inputs": "w", "to": "w"},
      {"op": "matmul", "a": "w", "b": "w", "to": "y"})"),
       .verify = true});
  CHECK(*result.verified >= 4_KiB * 6);
}

TEST_CASE("network: iterations overlap their uploads, work and downloads") {
  const auto iterate = [](const std::vector<std::string>& settings) {
    return Experiment{two_layers(), settings, {"iterations=12"}};
  };
  const std::string slow_link = "pcie.lanes=1";
  const std::string slow_array = "cores.engines.matrix.clock=10MHz";
  const std::vector<Result> results = run_all({{two_layers(), {slow_link}},
                                               iterate({slow_link}),
                                               iterate({"compile.resident_weights=false"}),
                                               iterate({}),
                                               iterate({slow_array, "compile.instances=4"}),
                                               iterate({slow_array, "compile.instances=3"})});
  CHECK(results[0].iterations.per_second == 0);
  // The link is the slowest stage, and its two directions work at once.
  const double upload_ns = to_ns(op(results[0], "upload x").duration());
  CHECK(1e9 / results[1].iterations.per_second == Approx(upload_ns).epsilon(0.15));
  CHECK(results[1].iterations.first_latency >= results[0].time - 1_us);
  CHECK(results[1].macs == 12 * results[0].macs);

  const auto dram_reads = [&](std::size_t i) {
    return memory(results[i], "dram").traffic.reads.bytes;
  };
  CHECK(dram_reads(2) - dram_reads(3) == 128_KiB * 11);

  // Each core runs whole products: four folds of 256 rows, and one fill and drain, twice.
  CHECK(results[4].iterations.instances == 4);
  CHECK(results[4].iterations.per_second == Approx(4 * 10e6 / (2 * (4 * 256 + 382))).epsilon(0.05));
  // One of three instances has two cores, but no more iterations than the others.
  CHECK(results[5].iterations.per_second == Approx(3 * 10e6 / (2 * (4 * 256 + 382))).epsilon(0.05));
  CHECK_THROWS_WITH(Compiled({"tensor-loads", {"compile.instances=2"}, {"iterations=2"}}),
                    Contains("cannot have several instances"));
  CHECK_THROWS_WITH(load_config("generic", {"compile.instances=5"}), Contains("need a core each"));
}

TEST_CASE("network: a group must be whole, and hold only what a unit runs as it is") {
  const auto compile = [](const std::string& ops) {
    return Compiled({trace(tensor("x", "64", "dram"), ops)});
  };
  CHECK_THROWS_WITH(compile(R"({"op": "begin"})"), Contains("it has no 'end'"));
  CHECK_THROWS_WITH(compile(R"({"op": "end"})"), Contains("no group has begun"));
  CHECK_THROWS_WITH(compile(R"({"op": "begin"}, {"op": "begin"})"), Contains("do not nest"));
  CHECK_THROWS_WITH(compile(R"({"op": "begin"}, {"op": "barrier"})"),
                    Contains("a group holds only"));
  CHECK_THROWS_WITH(compile(R"({"op": "begin"}, {"op": "relu", "inputs": "x", "to": "x"})"),
                    Contains("in one L1"));
}

TEST_CASE("network: a move of a temporary is spread over the cores, with or without system DMA") {
  const std::string engines = GENERATE("dma.system.count=0", "dma.system.count=2");
  const auto units = [&](const std::string& more) {
    const Compiled compiled(
        {trace(with_role("x", "8, 64, 128", "state") + with_role("t", "64, 8, 128", "temporary"),
               R"({"op": "copy", "from": "x", "to": "t", "permute": [1, 0, 2])" + more + "}"),
         {engines}});
    std::string text;
    for (const Task& task : compiled.tasks) {
      if (task.role == Task::Role::open) continue;
      text +=
          fmt::format("{} {};", task.unit.name(compiled.config), task.action.moved_bytes().count());
    }
    return text;
  };
  CHECK(units("") == "core0.dma 16384;core1.dma 16384;core2.dma 16384;core3.dma 16384;");
  CHECK(units(R"(, "core": 2)") == "core2.dma 65536;");
}

// A pause, a relu, a copy that has nothing to do with it, the use of its result, and a last copy.
// Each but the first takes further fields.
std::string beside_a_pause(const std::string& use, const std::array<std::string, 4>& fields) {
  return trace(with_role("x", "4096", "state") + with_role("t", "4096", "temporary") +
                   with_role("both", "2, 4096", "state") + tensor("p", "4, 64", "dram"),
               fmt::format(R"({{"op": "pause", "name": "nap", "time": "50 us", "reads": "p[0]"}},
      {{"op": "relu", "name": "maker", "inputs": "x", "to": "t"{}}},
      {{"op": "copy", "name": "between", "from": "p[0]", "to": "p[1]"{}}},
      {{{}, "name": "use", "to": "both[1]"{}}},
      {{"op": "copy", "name": "last", "from": "p[2]", "to": "p[3]"{}}})",
                           fields[0], fields[1], use, fields[2], fields[3]));
}

const std::string by_copy = R"("op": "copy", "from": "t")";
const std::string by_step = R"("op": "tanh", "inputs": "t")";

std::string after(const std::string& name) {
  return fmt::format(R"(, "after": "{}")", name);
}

TEST_CASE("network: an `after` prevents a fusion or a concatenation only where it matters") {
  const std::string use = GENERATE(by_copy, by_step);
  const auto is_merged = [&](const std::array<std::string, 4>& fields) {
    return std::ranges::none_of(Compiled({beside_a_pause(use, fields)}).tasks,
                                [](const Task& task) { return task.origin.name == "use"; });
  };
  CHECK(is_merged({"", "", "", after("nap")}));
  CHECK(is_merged({"", after("nap"), "", ""}));
  CHECK(is_merged({after("nap"), "", after("nap"), ""}));
  CHECK(is_merged({"", "", after("maker"), ""}));
  CHECK(is_merged({"", "", "", after("use")}));
  CHECK(!is_merged({"", "", after("nap"), ""}));
  CHECK(!is_merged({"", "", after("between"), ""}));
  // A fusion moves the maker to the place of its step, and a concatenation leaves it where it is.
  CHECK(is_merged({"", after("maker"), "", ""}) == (use == by_copy));
}

TEST_CASE("network: an `after` that names a copy that is gone waits for the maker") {
  const Result result = run_one({beside_a_pause(by_copy, {after("nap"), "", "", after("use")})});
  CHECK(op(result, "maker").start >= 50_us);
  CHECK(op(result, "last").start == op(result, "maker").end);
}

}  // namespace
}  // namespace millrace::test
