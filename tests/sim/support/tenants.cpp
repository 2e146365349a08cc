#include "tests/sim/support/tenants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/runtime/tenants/shared_simulation.hpp"
#include "sim/study/tenants.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

struct SharedBench {
  explicit SharedBench(const Experiment& experiment)
      : config(load_config(experiment.config, experiment.settings)),
        workload(open(experiment)),
        wiring(experiment.jitter_seed),
        simulation(config, topology, tenancy.plan_all(false), experiment.verify, wiring.binder()) {}

  Config config;
  std::unique_ptr<Workload> workload;
  Topology topology{config};
  Tenancy tenancy{config, dynamic_cast<TenantSet&>(*workload)};
  Wiring wiring;
  SharedSimulation simulation;
};

}  // namespace

std::vector<Result> run_all_tenants(const std::vector<Experiment>& experiments) {
  std::deque<SharedBench> benches;
  for (const Experiment& experiment : experiments) benches.emplace_back(experiment);
  sc_core::sc_start();
  for (SharedBench& bench : benches) {
    if (bench.simulation.has_failed()) bench.simulation.take_result();
  }
  std::vector<Result> results;
  for (SharedBench& bench : benches) {
    bench.tenancy.complete(results.emplace_back(bench.simulation.take_result()));
    bench.wiring.run();
  }
  return results;
}

const TenantResult& tenant(const Result& result, const std::string& name) {
  const auto found = std::ranges::find(result.tenants, name, &TenantResult::name);
  if (found == result.tenants.end()) throw std::out_of_range("the result has no tenant " + name);
  return *found;
}

std::string tenants_file(const std::vector<std::string>& members) {
  return fmt::format(R"({{"tenants": {{{}}}}})", fmt::join(members, ", "));
}

std::string tenant_entry(const std::string& name, const std::string& workload,
                         const std::string& more) {
  return fmt::format(R"("{}": {{"workload": {}{}{}}})", name,
                     workload.starts_with('{') ? workload : '"' + workload + '"',
                     more.empty() ? "" : ", ", more);
}

}  // namespace millrace::test
