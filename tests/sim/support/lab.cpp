#include "tests/sim/support/lab.hpp"

#include <algorithm>

#include "sim/compile/compiler.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/runtime/simulation.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

struct Bench {
  explicit Bench(const Experiment& experiment)
      : config(load_config(experiment.config, experiment.settings)),
        workload(open(experiment)),
        wiring(experiment.jitter_seed),
        simulation(config, topology, compiler, experiment.verify, wiring.binder()) {}

  Config config;
  std::unique_ptr<Workload> workload;
  Topology topology{config};
  Compiler compiler{config, topology, *workload};
  Wiring wiring;
  Simulation simulation;
};

template <class Items>
const auto& named(const Items& items, const std::string& name) {
  const auto found = std::ranges::find(items, name, &Items::value_type::name);
  if (found == items.end()) throw std::out_of_range("the result has no " + name);
  return *found;
}

std::string without_last_comma(const std::string& members) {
  return members.substr(0, members.find_last_not_of(", \n") + 1);
}

}  // namespace

std::string plain_machine() {
  return source_path("tests/sim/support/plain.json");
}

std::string trace(const std::string& tensors, const std::string& ops) {
  return R"({"tensors": {)" + without_last_comma(tensors) + R"(}, "ops": [)" +
         without_last_comma(ops) + "]}";
}

std::string tensor(const std::string& name, const std::string& shape, const std::string& in,
                   const std::string& dtype, const std::string& more) {
  return '"' + name + R"(": {"shape": [)" + shape + R"(], "dtype": ")" + dtype + R"(", "in": ")" +
         in + '"' + (more.empty() ? "" : ", ") + more + "},";
}

std::unique_ptr<Workload> open(const Experiment& experiment) {
  const std::string& workload = experiment.workload;
  return open_workload(workload.starts_with('{') ? scratch_json(workload) : workload,
                       experiment.params);
}

std::vector<Result> run_all(const std::vector<Experiment>& experiments) {
  std::deque<Bench> benches;
  for (const Experiment& experiment : experiments) benches.emplace_back(experiment);
  sc_core::sc_start();
  // A failure pauses the kernel, so it would look like a stall of the others.
  for (Bench& bench : benches) {
    if (bench.simulation.has_failed()) bench.simulation.take_result();
  }
  std::vector<Result> results;
  for (Bench& bench : benches) {
    results.push_back(bench.simulation.take_result());
    bench.wiring.run();
  }
  return results;
}

Result run_one(const Experiment& experiment) {
  return run_all({experiment}).front();
}

Bytes bytes_moved(const Result& result) {
  Bytes moved;
  for (const OperationResult& op : result.ops) moved += op.bytes;
  return moved;
}

const OperationResult& op(const Result& result, const std::string& name) {
  return named(result.ops, name);
}
const MemoryResult& memory(const Result& result, const std::string& name) {
  return named(result.memories, name);
}
const RequesterResult& requester(const Result& result, const std::string& name) {
  return named(result.requesters, name);
}

}  // namespace millrace::test
