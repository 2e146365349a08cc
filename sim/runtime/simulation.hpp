#pragma once

#include "sim/runtime/kernel.hpp"
#include "sim/runtime/sequencer.hpp"
#include "sim/soc/soc.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {

// Makes the machine carry real bytes, and returns what checks them.
std::unique_ptr<Verifier> make_verifier(Soc& soc);

// Completes a result that has its time, its operations and its bound, and checks it. `verifier` may
// be null.
void complete_result(Result& result, const Soc& soc, const Tally& tally, const TimeByCause& path,
                     EnergyMeter& energy, Verifier* verifier);

// A machine with tasks to run.
class Simulation : public Runnable {
 public:
  Simulation(const Config& config, const Topology& topology, TaskSource& source, bool verify,
             const Binder& bind = bind_directly);

  Soc& soc() override { return soc_; }
  void record_commands(Recorder* recorder);
  // Each is null if the run has none.
  Verifier* verifier() const { return verifier_.get(); }
  FastForward* fast_forward() const { return fast_forward_.get(); }
  double progress() const override;
  Time left_out() const override { return fast_forward_ ? fast_forward_->ledger().time() : Time{}; }
  bool has_failed() const override { return sequencer_.has_failed(); }
  Result take_result() override;

 private:
  std::unique_ptr<FastForward> make_fast_forward();

  TaskSource& source_;
  Soc soc_;
  OperationLog log_;
  EnergyMeter energy_;
  BoundMeter bounds_;
  std::unique_ptr<Verifier> verifier_;
  std::unique_ptr<FastForward> fast_forward_;
  WorkStream stream_;
  Sequencer sequencer_;
};

}  // namespace millrace
