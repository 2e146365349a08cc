#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "models/link/interconnect.hpp"
#include "sim/runtime/chips/chip_choice.hpp"
#include "sim/runtime/chips/message_verifier.hpp"
#include "sim/runtime/simulation.hpp"

namespace millrace {

// Several chips, each with tasks of its own, and the links between them.
class ChipSet : public Runnable {
 public:
  // With `bytes`, only the copies are verified. That is for a trace whose collectives were already
  // lowered, for one chip.
  enum class Checks { none, bytes, collectives };

  // There is a source for each chip that `choice` simulates.
  ChipSet(const Config& config, const Topology& topology, const Parallelism& parallelism,
          const ChipChoice& choice, const std::vector<TaskSource*>& sources, Checks checks);

  // A recording shows chip 0.
  Soc& soc() override { return chips_.front().soc(); }
  void record_commands(Recorder* recorder) { chips_.front().record_commands(recorder); }
  double progress() const override;
  Time left_out() const override { return chips_.front().left_out(); }
  bool has_failed() const override;
  Result take_result() override;

 private:
  void link_chips();
  void share_left_out_time();
  void check_messages_matched() const;

  Config config_;
  Parallelism parallelism_;
  ChipChoice choice_;
  std::optional<MessageVerifier> verifier_;
  std::deque<Simulation> chips_;
  std::optional<Interconnect> links_;
  std::vector<Time> waited_;  // So much of each chip's left-out time is that of the others.
};

}  // namespace millrace
