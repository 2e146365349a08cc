#pragma once

#include "sim/runtime/sequencer.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

// A machine with a workload to run. Construct it before the kernel starts.
class Simulation {
 public:
  Simulation(const Config& config, Workload& workload, bool verify,
             const Binder& bind = bind_directly);

  Soc& soc() { return soc_; }
  void record_commands(Recorder* recorder) { sequencer_.record_commands(recorder); }
  double progress() const { return sequencer_.progress(); }
  bool has_failed() const { return sequencer_.has_failed(); }
  // Once the kernel has run dry. Throws unless the workload ran to its end and all is consistent.
  Result take_result();

 private:
  std::unique_ptr<Verifier> make_verifier();

  Workload& workload_;
  Topology topology_;
  Compiler compiler_;
  Soc soc_;
  std::unique_ptr<Verifier> verifier_;
  Sequencer sequencer_;
};

}  // namespace millrace
