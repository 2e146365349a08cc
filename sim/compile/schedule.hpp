#pragma once

#include <functional>

#include "sim/compile/calls.hpp"
#include "sim/compile/instance.hpp"
#include "sim/compile/instance_order.hpp"

namespace millrace {

// Runs a program `iterations` times, over instances that take its operations in turn. It fuses,
// adds uploads and downloads, and places the tensors that are left to the compiler.
class Schedule {
 public:
  struct Tools {
    const Config& config;
    const MemoryMap& memories;
    Placement& placement;
    ChoiceBook& book;
  };

  Schedule(Program program, std::uint64_t iterations, const Tools& tools);

  // The tensors that have their place for the whole run.
  const Declarations& lasting() const { return lasting_; }
  // Adds the next operations. Those before must be compiled by now. False at the end.
  bool next(std::deque<Operation>& into);
  // That of the operations added last.
  CompileContext& context() { return instances_[current_->first].context(); }
  // For a part of theirs that runs ahead, which it may not do past a barrier of its instance.
  void hold_back(Operation& part) const;
  double progress() const;

 private:
  void check_instances_may_share() const;
  void place_copies(const Tensor& original, const Declarations& copies, const Tools& tools);
  Declarations copies_of(const std::shared_ptr<Tensor>& tensor, const Config& config) const;

  Blueprint blueprint_;
  std::uint64_t iterations_;
  std::size_t instance_count_;
  Declarations lasting_;
  std::deque<Instance> instances_;
  std::vector<Calls> calls_;           // of each
  std::vector<InstanceOrder> orders_;  // of each, if there are several
  std::uint64_t turn_ = 0;
  std::optional<std::pair<std::size_t, std::size_t>> current_;  // the instance and its operation
};

// How many instances a run of so many iterations has.
inline std::size_t instances_for(const Config& config, std::uint64_t iterations) {
  return std::min(config.compile.instances, iterations);
}

}  // namespace millrace
