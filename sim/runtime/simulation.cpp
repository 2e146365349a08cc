#include "sim/runtime/simulation.hpp"

#include "sim/result/audit.hpp"
#include "sim/result/iterations.hpp"
#include "sim/soc/collect.hpp"

namespace millrace {

Simulation::Simulation(const Config& config, const Topology& topology, TaskSource& source,
                       bool verify, const Binder& bind)
    : source_(source),
      soc_(sc_core::sc_gen_unique_name("soc"), config, topology, bind),
      energy_(config, topology),
      bounds_(config, topology),
      verifier_(verify ? make_verifier(soc_) : nullptr),
      fast_forward_(make_fast_forward()),
      stream_(config, source, log_, bounds_, verifier_.get(), fast_forward_.get()),
      sequencer_(sc_core::sc_gen_unique_name("sequencer"), soc_, stream_, energy_, verify) {}

std::unique_ptr<Verifier> make_verifier(Soc& soc) {
  for (DmaEngine* dma : soc.dmas()) dma->carry_data();
  std::vector<SparseStorage*> contents;
  for (MemoryId id = 0; id < soc.memory_map().size(); ++id) contents.push_back(&soc.contents(id));
  return std::make_unique<Verifier>(soc.memory_map(), std::move(contents));
}

std::unique_ptr<FastForward> Simulation::make_fast_forward() {
  if (verifier_ || soc_.config().simulation.exact) return nullptr;
  return std::make_unique<FastForward>(soc_, source_, log_, energy_);
}

void Simulation::record_commands(Recorder* recorder) {
  sequencer_.record_commands(recorder);
  if (fast_forward_) fast_forward_->record_in(recorder);
}

double Simulation::progress() const {
  return stream_.progress() + (fast_forward_ ? fast_forward_->progress() : 0);
}

Result Simulation::take_result() {
  sequencer_.check_finished();
  const Config& config = soc_.config();
  const Time kernel_end = soc_.settled(stream_.end());
  const Time end = kernel_end + left_out();
  Result result{.workload = source_.info(),
                .config_name = config.name,
                .config = config.resolved,
                .area = area_of(config),
                .time = end,
                .left_out = left_out(),
                .cycles = config.clock.edge_from(end),
                .residency = source_.residency(),
                .ops = log_.take_rows()};
  TimeByCause path = stream_.critical_path(kernel_end);
  if (fast_forward_) {
    fast_forward_->correct(result.ops);
    path.add(fast_forward_->path());
  }
  for (const OperationResult& op : result.ops) result.macs += op.macs;
  result.iterations = summarise_iterations(result, config.compile.instances);
  collect(soc_, fast_forward_ ? fast_forward_->tally(kernel_end) : read_tally(soc_, kernel_end),
          result);
  result.critical_path = {path, end};
  energy_.settle(result);
  result.lower_bound = bounds_.of_run();
  audit(result);
  if (verifier_) {
    verifier_->compare_all();
    result.verified = verifier_->verified();
  }
  return result;
}

}  // namespace millrace
