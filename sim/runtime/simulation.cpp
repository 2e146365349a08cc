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

void complete_result(Result& result, const Soc& soc, const Tally& tally, const TimeByCause& path,
                     EnergyMeter& energy, Verifier* verifier) {
  for (const OperationResult& op : result.ops) result.macs += op.macs;
  collect(soc, tally, result);
  result.critical_path = {path, result.time};
  energy.settle(result);
  audit(result);
  if (verifier == nullptr) return;
  verifier->compare_all();
  result.verified = verifier->verified();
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
  return stream_.progress() + (fast_forward_ ? fast_forward_->ledger().progress() : 0);
}

Result Simulation::take_result() {
  sequencer_.check_finished();
  const Config& config = soc_.config();
  const Time kernel_end = soc_.settled(stream_.end());
  Result result = empty_result(config, source_.info(), kernel_end + left_out());
  result.left_out = left_out();
  result.residency = source_.residency();
  result.ops = log_.take_rows();
  result.lower_bound = bounds_.of_run();
  TimeByCause path = stream_.critical_path(kernel_end);
  if (fast_forward_) {
    fast_forward_->correct(result.ops);
    path.add(fast_forward_->ledger().path());
  }
  result.iterations = summarise_iterations(result, config.compile.instances);
  const Tally tally =
      fast_forward_ ? fast_forward_->ledger().tally(kernel_end) : read_tally(soc_, kernel_end);
  complete_result(result, soc_, tally, path, energy_, verifier_.get());
  return result;
}

}  // namespace millrace
