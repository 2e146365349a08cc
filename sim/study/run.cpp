#include "sim/study/run.hpp"

#include "sim/compile/compiler.hpp"
#include "sim/runtime/address_trace/trace_run.hpp"
#include "sim/runtime/simulation.hpp"

namespace millrace {

Result run(const Config& config, Workload& workload, const RunOptions& options) {
  if (auto* const trace = dynamic_cast<AddressTrace*>(&workload))
    return run_address_trace(config, *trace, options);
  const Topology topology(config);
  Compiler compiler(config, topology, workload);
  Simulation simulation(config, topology, compiler, options.verify);
  simulation.record_commands(options.recorder);
  return run_to_end(simulation, options);
}

}  // namespace millrace
