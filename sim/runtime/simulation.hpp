#pragma once

#include "sim/runtime/kernel.hpp"
#include "sim/runtime/sequencer.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

// A machine with tasks to run.
class Simulation : public Runnable {
 public:
  Simulation(const Config& config, const Topology& topology, TaskSource& source, bool verify,
             const Binder& bind = bind_directly);

  Soc& soc() override { return soc_; }
  void record_commands(Recorder* recorder) { sequencer_.record_commands(recorder); }
  double progress() const override { return stream_.progress(); }
  bool has_failed() const override { return sequencer_.has_failed(); }
  Result take_result() override;

 private:
  std::unique_ptr<Verifier> make_verifier();

  TaskSource& source_;
  Soc soc_;
  std::unique_ptr<Verifier> verifier_;
  WorkStream stream_;
  Sequencer sequencer_;
};

}  // namespace millrace
