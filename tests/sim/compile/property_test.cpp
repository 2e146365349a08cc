#include <fmt/format.h>

#include <sstream>

#include "models/dram/dram_params.hpp"
#include "sim/compile/passes/pass.hpp"
#include "sim/compile/stages.hpp"
#include "sim/frontend/trace/trace_writer.hpp"
#include "sim/ir/shards.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/compile/interpreter.hpp"
#include "tests/sim/compile/random_network.hpp"
#include "tests/sim/support/random_traces.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Runs each operation whole, with each tensor in a place of its own.
Interpreter::Numbers plain_result(const Program& program, const std::string& output) {
  std::map<const Tensor*, LayoutPtr> layouts;
  Address next;
  for (const auto& tensor : program.tensors) {
    layouts.emplace(tensor.get(), std::make_shared<Layout>(Layout{.address = next = next + 1_GiB}));
  }
  Interpreter interpreter;
  for (Operation op : program.ops) {
    check_operation(op);
    for_each_view(
        op, [&](View& view, bool /*writes*/) { view.bind(layouts.at(&view.tensor().root())); });
    interpreter.execute(op);
  }
  return interpreter.contents(output);
}

Program after_passes(const Experiment& experiment, std::size_t count) {
  const Config config = load_config(experiment.config, experiment.settings);
  const std::unique_ptr<Workload> workload = open(experiment);
  OperationOptions options(config);
  return run_passes(*workload->next(), *workload,
                    {config, options, workload->labels, workload->info().iterations}, count);
}

void check_fits(const Compiled& compiled, const Action& op) {
  bool fits = true;
  for_each_view(op, [&](const View& view, bool /*writes*/) {
    for (const ShardPiece& piece : pieces_of(view))
      fits = fits && compiled.memories[piece.view.memory()].range().contains(piece.view.span());
  });
  if (!fits) FAIL("a view lies beyond its memory");
}

Experiment compiled_form(Experiment experiment, bool is_streamed,
                         std::optional<std::size_t> stage = {}) {
  static int count = 0;
  const Config config = load_config(experiment.config, experiment.settings);
  const Topology topology(config);
  const std::unique_ptr<Workload> workload = open(experiment);

  std::ostringstream text;
  TraceWriter writer(text, is_streamed, config, topology.memories(), workload->labels, "a test");
  if (stage) {
    write_after_stage(*stage, config, topology, *workload, writer);
  } else {
    Compiler compiler(config, topology, *workload);
    writer.begin(stage_names().back());
    while (const std::optional<Task> task = compiler.next()) writer.add(*task);
  }
  writer.finish();
  experiment.workload =
      write_scratch(fmt::format("tiled{}.json{}", count++, is_streamed ? "l" : ""), text.str());
  // Until it is scheduled, a program holds one iteration.
  if (!stage || *stage > passes().size()) experiment.params.clear();
  return experiment;
}

std::string result_outline(const Result& result) {
  std::string text =
      fmt::format("{} ps, {} a second\n", result.time.count(), result.iterations.per_second);
  for (const MemoryResult& memory : result.memories) {
    text += fmt::format("{} {} {}\n", memory.name, memory.traffic.reads.bytes.count(),
                        memory.traffic.writes.bytes.count());
  }
  for (const OperationResult& op : result.ops) {
    text += fmt::format("{} {} {} {} {} {} {}\n", op.name, op.op, op.start.count(), op.end.count(),
                        op.macs, op.compute_cycles.count(), op.bytes.count());
  }
  return text;
}

// Returns the results of the sources.
std::vector<Result> check_compiled_forms(std::vector<Experiment> experiments) {
  const std::size_t count = experiments.size();
  // Fast-forward treats the two forms differently, but by default it leaves short runs alone.
  for (Experiment& each : experiments)
    each.settings.emplace_back("simulation.fast_forward_from=800000");
  for (std::size_t i = 0; i < count; ++i)
    experiments.push_back(compiled_form(experiments[i], i % 2 == 0));
  std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < count; ++i) {
    INFO(experiments[i].workload);
    CHECK(result_outline(results[i]) == result_outline(results[count + i]));
  }
  results.resize(count);
  return results;
}

TEST_CASE("compile: the tiles of a random network compute what the network does") {
  Random random(5);
  for (int round = 0; round < 200; ++round) {
    const Experiment experiment = random_network(random);
    INFO(experiment.workload << fmt::format("\n--set {} --param {}",
                                            fmt::join(experiment.settings, " --set "),
                                            experiment.params[0]));
    const Compiled compiled(experiment);
    Interpreter interpreter;
    for (const Task& task : compiled.tasks) {
      check_fits(compiled, task.action);
      if (task.role != Task::Role::open) interpreter.execute(task.action);
    }
    const bool agrees =
        interpreter.contents("out.host") == plain_result(after_passes(experiment, 0), "out");
    REQUIRE(agrees);
  }
}

TEST_CASE(
    "compile: random networks keep their order and their bounds, and so do their compiled traces") {
  Random random(6);
  std::vector<Experiment> experiments;
  while (experiments.size() < 30) {
    experiments.push_back(random_network(random));
    experiments.back().verify = true;
  }
  const std::vector<Result> results = check_compiled_forms(experiments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Config config = load_config(plain_machine(), experiments[i].settings);
    const auto cells = static_cast<double>(config.cores.size() *
                                           config.cores[0].engines[0].model->peak_macs_per_cycle());
    CHECK(results[i].cycles.real() >= static_cast<double>(results[i].macs) / cells);
    CHECK(to_ns(results[i].time) >=
          memory(results[i], "dram").data_path_bytes.real() / config.dram->peak_gb_s());
    CHECK(*results[i].verified > 0_B);
  }
}

TEST_CASE("passes: after each, a random network is well formed and computes what it did") {
  Random random(8);
  std::vector<std::size_t> changed(passes().size());
  for (int round = 0; round < 40; ++round) {
    const Experiment experiment = random_network(random);
    INFO(experiment.workload);
    const Program source = after_passes(experiment, 0);
    const Interpreter::Numbers expected = plain_result(source, "out");
    std::size_t length = source.ops.size();
    for (std::size_t pass = 0; pass < passes().size(); ++pass) {
      INFO(passes()[pass].name);
      const Program program = after_passes(experiment, pass + 1);
      const bool agrees = plain_result(program, "out") == expected;
      REQUIRE(agrees);
      if (program.ops.size() != length) ++changed[pass];
      length = program.ops.size();
    }
  }
  // Each pass had something to do, but that these networks have no type which needs widening, no
  // attention and no collective.
  for (std::size_t pass = 0; pass < passes().size(); ++pass) {
    const std::string_view name = passes()[pass].name;
    CHECK((changed[pass] == 0) ==
          (name == "dequantize" || name == "unfuse" || name == "split" || name == "collectives"));
  }
}

TEST_CASE("passes: the program that is written after any of them takes its source's time") {
  Random random(9);
  std::vector<Experiment> experiments;
  const std::size_t forms = passes().size() + 2;
  for (int round = 0; round < 4; ++round) {
    const Experiment source = random_network(random);
    experiments.push_back(source);
    for (std::size_t stage = 0; stage + 1 < forms; ++stage)
      experiments.push_back(compiled_form(source, stage % 2 == 0, stage));
  }
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    INFO(experiments[i / forms * forms].workload << " as " << experiments[i].workload);
    CHECK(result_outline(results[i]) == result_outline(results[i / forms * forms]));
  }
}

TEST_CASE("compile: a compiled trace takes the time and traffic of any source") {
  Random random(7);
  std::vector<Experiment> experiments{
      {"dlrm", {"host.launch=100ns", "compile.ops.*.buffers=3"}, {"batch=8", "rows=1000"}},
      {"dlrm", {"l2.mode=cache", "compile.instances=2"}, {"batch=8", "rows=9999", "iterations=4"}},
      {trace(tensor("x", "1e6", "dram"),
             R"({"op": "repeat", "count": 2, "ops": [
                  {"op": "read", "tensor": "x", "pattern": "random", "count": 99}]})"),
       {"l2.mode=cache"},
       {"iterations=3"}},
      {trace(tensor("x", "64, 64", "dram") + tensor("y", "64, 64", "l2") +
                 tensor("w", "64, 64", "dram", "i8", R"("role": "weights")"),
             R"({"op": "barrier"}, {"op": "relu", "name": "r", "inputs": "x", "to": "x"},
                {"op": "wait", "after": "r"}, {"op": "matmul", "a": "x", "b": "w", "to": "y"},
                {"op": "barrier"})"),
       {"compile.instances=3", "host.launch=100ns", "host.notice=1us"},
       {"iterations=5"}},
      {"staged-matmul",
       {},
       {"m=64", "n=64", "k=192", "side=64", "tile=16", "weight_dtype=i4", "convert=true",
        "schedule=ordered", "interleave=true"}},
      {trace(
           tensor("m", "4096", "host", "i8", R"("mirror": "dram")") + tensor("y", "4096", "l2"),
           R"({"op": "prefetch", "tensor": "m", "to": "device"}, {"op": "prefetch", "tensor": "m", "to": "device"},
                {"op": "relu", "name": "r", "inputs": "m", "to": "m"}, {"op": "fetch", "tensor": "m", "to": "host"},
                {"op": "barrier"}, {"op": "write", "tensor": "y", "pattern": "random", "rate": "10 GB/s", "after": "r"},
                {"op": "free", "tensor": "m"})"),
       {"host.launch=100ns", "host.notice=1us"}}};
  for (int round = 0; round < 12; ++round) {
    const RandomCompute op(random);
    experiments.push_back({trace(op.tensors, op.op), {"cores.l1.size=16KiB"}});
    if (round % 4 == 0)
      experiments.push_back(
          {random_moves(random, 12),
           {R"(host.reaches=["dram", "l2", "l1"])", "cores.reaches_other_l1=true"}});
  }
  check_compiled_forms(experiments);
}

}  // namespace
}  // namespace millrace::test
