#include "sim/runtime/simulation.hpp"

#include "sim/result/audit.hpp"
#include "sim/result/iterations.hpp"
#include "sim/soc/collect.hpp"

namespace millrace {

Simulation::Simulation(const Config& config, const Topology& topology, TaskSource& source,
                       bool verify, const Binder& bind)
    : source_(source),
      soc_(sc_core::sc_gen_unique_name("soc"), config, topology, bind),
      verifier_(verify ? make_verifier() : nullptr),
      stream_(config, source, verifier_.get()),
      sequencer_(sc_core::sc_gen_unique_name("sequencer"), soc_, stream_, verify) {}

std::unique_ptr<Verifier> Simulation::make_verifier() {
  for (DmaEngine* dma : soc_.dmas()) dma->carry_data();
  std::vector<SparseStorage*> contents;
  for (MemoryId id = 0; id < soc_.memory_map().size(); ++id) contents.push_back(&soc_.contents(id));
  return std::make_unique<Verifier>(soc_.memory_map(), std::move(contents));
}

Result Simulation::take_result() {
  sequencer_.check_finished();
  const Config& config = soc_.config();
  const Time end = soc_.settled(stream_.end());
  Result result{.workload = source_.info(),
                .config_name = config.name,
                .config = config.resolved,
                .time = end,
                .cycles = config.clock.edge_from(end),
                .residency = source_.residency(),
                .ops = stream_.log().take_rows()};
  for (const OperationResult& op : result.ops) result.macs += op.macs;
  result.iterations = summarise_iterations(result, config.compile.instances);
  collect(soc_, result);
  result.critical_path = stream_.critical_path(end);
  sequencer_.energy().settle(result);
  audit(result);
  if (verifier_) {
    verifier_->compare_all();
    result.verified = verifier_->verified();
  }
  return result;
}

}  // namespace millrace
