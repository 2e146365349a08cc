#include "sim/runtime/simulation.hpp"

#include "sim/result/audit.hpp"
#include "sim/result/iterations.hpp"
#include "sim/soc/collect.hpp"

namespace millrace {

Simulation::Simulation(const Config& config, Workload& workload, bool verify, const Binder& bind)
    : workload_(workload),
      topology_(config),
      compiler_(config, topology_.memories(), workload),
      soc_(sc_core::sc_gen_unique_name("soc"), config, topology_, bind),
      verifier_(verify ? make_verifier() : nullptr),
      sequencer_(sc_core::sc_gen_unique_name("sequencer"), soc_, compiler_, verifier_.get()) {}

std::unique_ptr<Verifier> Simulation::make_verifier() {
  for (DmaEngine* dma : soc_.dmas()) dma->carry_data();
  std::vector<SparseStorage*> contents;
  for (MemoryId id = 0; id < topology_.memories().size(); ++id)
    contents.push_back(&soc_.contents(id));
  return std::make_unique<Verifier>(topology_.memories(), std::move(contents));
}

Result Simulation::take_result() {
  sequencer_.check_finished();
  const Config& config = soc_.config();
  const Time end = soc_.settled(sequencer_.end());
  Result result{.workload = workload_.info(),
                .config_name = config.name,
                .config = config.resolved,
                .time = end,
                .cycles = config.clock.edge_from(end),
                .residency = compiler_.residency().counters(),
                .ops = sequencer_.log().take_rows()};
  for (const OperationResult& op : result.ops) result.macs += op.macs;
  result.iterations = summarise_iterations(result, config.compile.instances);
  collect(soc_, result);
  result.critical_path = sequencer_.critical_path(end);
  sequencer_.energy().settle(result);
  audit(result);
  if (verifier_) {
    verifier_->compare_all();
    result.verified = verifier_->verified();
  }
  return result;
}

}  // namespace millrace
