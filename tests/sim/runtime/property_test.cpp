#include <fmt/format.h>

#include "sim/io/process/children.hpp"
#include "tests/sim/compile/random_network.hpp"
#include "tests/sim/support/bounds.hpp"
#include "tests/sim/support/random_traces.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

struct Case {
  Experiment experiment;
  std::optional<std::uint64_t> macs;
};

template <bool is_grid>
Case trace_case(Random& random) {
  const RandomMachine machine(random, is_grid);
  const RandomTrace trace(random, machine);
  const std::uint64_t iterations = one_in(random, 5) ? 2 : 1;
  return {{trace.text, machine.settings, {fmt::format("iterations={}", iterations)}},
          trace.macs * iterations};
}

// The network's choices for the compiler hold on any machine.
template <bool is_grid>
Case network_case(Random& random) {
  RandomMachine machine(random, is_grid);
  while (!machine.has_dram || !machine.has_host) machine = RandomMachine(random, is_grid);
  Experiment experiment = random_network(random);
  std::erase_if(experiment.settings,
                [](const std::string& setting) { return !setting.starts_with("compile."); });
  experiment.settings.insert(experiment.settings.end(), machine.settings.begin(),
                             machine.settings.end());
  experiment.settings.push_back(
      fmt::format("compile.instances={}", between(random, 1, machine.cores)));
  return {experiment};
}

// Returns what is wrong. A stall, a wrong byte and a failed audit throw.
std::string faults_of(const Case& each) {
  try {
    const Result result = run_one(each.experiment);
    std::string faults =
        broken_bounds(load_config(plain_machine(), each.experiment.settings), result);
    if (each.macs && result.macs != each.macs) {
      faults += fmt::format("it did {} MACs of {}\n", result.macs, *each.macs);
    }
    return faults;
  } catch (const Catch::TestFailureException&) {
    return "the protocol checker complained, above";
  }
}

void check_seeds(std::uint64_t count, Case (*make)(Random&)) {
  const std::vector<std::uint64_t> all = seeds(count);
  const auto case_of = [&](std::size_t index) {
    Random random(all[index]);
    Case made = make(random);
    made.experiment.verify = true;
    if (one_in(random, 3)) made.experiment.jitter_seed = all[index];
    return made;
  };
  // The children write their traces there, and this process removes it.
  const std::filesystem::path& folder = scratch_folder();
  const auto name_of = [&](std::size_t index) { return fmt::format("seed{}.json", all[index]); };
  const auto run = [&](std::size_t index) {
    Case made = case_of(index);
    made.experiment.workload = write_scratch(name_of(index), made.experiment.workload);
    return faults_of(made);
  };
  const auto judge = [&](std::size_t index, const ChildOutcome& outcome) {
    std::filesystem::remove(folder / name_of(index));
    if (outcome.succeeded && outcome.output.empty()) {
      SUCCEED();
      return;
    }
    const Experiment experiment = case_of(index).experiment;
    // Catch would break the long lines.
    fmt::print(
        "MILLRACE_SEEDS={} repeats this test. Without its checkers{}, it is:\n"
        "echo '{}' > trace.json\n"
        "millrace run tests/sim/support/plain.json trace.json --verify --param {} --set '{}'\n",
        all[index], experiment.jitter_seed ? " and random delays" : "", experiment.workload,
        experiment.params.at(0), fmt::join(experiment.settings, "' --set '"));
    FAIL_CHECK("seed " << all[index] << ": " << outcome.output);
  };
  // A case takes well under a second, so only one that spins meets the limit.
  run_in_children(all.size(), run, {.at_once = 1, .time = std::chrono::minutes(2)}, judge);
}

TEST_CASE("property: the bounds notice figures that cannot be") {
  const Result sound = run_one({"dlrm", {}, {"batch=8"}});
  const auto broken_by = [&](void (*damage)(Result&)) {
    Result result = sound;
    damage(result);
    return broken_bounds(load_config(plain_machine()), result);
  };
  using Catch::Contains;
  CHECK(broken_by([](Result&) {}).empty());
  const std::string hasty = broken_by([](Result& r) { r.time = 1_ns; });
  for (const char* figure :
       {"dram.bandwidth_gb_s", "l1.bank_bytes", "pcie.to_device_wire_bytes",
        "core0.dma.bandwidth_gb_s", "core0.matrix computed for", "end_ns", "read_latency_ns.max",
        "critical path and time", "the run.lower_bound_ns"}) {
    CHECK_THAT(hasty, Contains(figure));
  }
  CHECK_THAT(broken_by([](Result& r) { ++r.macs; }), Contains("MACs of the engines"));
  CHECK_THAT(broken_by([](Result& r) { r.ops[0].macs = ~0ULL; }), Contains("/ops/0/macs"));
  CHECK_THAT(broken_by([](Result& r) { r.ops[0].lower_bound.time = r.time; }),
             Contains("operation 1.lower_bound_ns"));
}

TEST_CASE("property: a random machine ends a random trace, loses no byte and passes no peak") {
  check_seeds(150, trace_case<false>);
}

TEST_CASE("property: a random machine ends a random network, loses no byte and passes no peak") {
  check_seeds(50, network_case<false>);
}

TEST_CASE("property: a random grid ends a random trace, loses no byte and passes no peak") {
  check_seeds(40, trace_case<true>);
}

TEST_CASE("property: a random grid ends a random network, loses no byte and passes no peak") {
  check_seeds(6, network_case<true>);
}

}  // namespace
}  // namespace millrace::test
