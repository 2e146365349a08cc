#pragma once

#include <deque>
#include <unordered_set>

#include "sim/compile/passes/explicit_order.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Confines `after`, `stream`, `barrier` and `wait` to one of several instances, by giving that its
// own labels. A barrier or a wait would hold up the whole machine, so it becomes a pause that the
// instance's later operations wait for.
class InstanceOrder {
 public:
  InstanceOrder(const Config& config, const std::vector<Operation>& program, std::size_t instance,
                Labels& labels);

  // Rewrites the instance's next operations.
  void confine(std::deque<Operation>& ops);
  // The label of the instance's barriers and waits, once it has had one.
  std::optional<Label> fence() const { return has_fence_ ? std::optional(fence_) : std::nullopt; }

 private:
  void hold_back(Ordering& order) const;
  Label own(Label label);
  void relabel(Ordering& order);
  void make_a_fence(Operation& op);

  Labels& labels_;
  ExplicitOrder order_;
  std::size_t instance_;
  bool has_barriers_;
  Time host_delay_;  // It lasts from the end of a barrier or a wait to the end of the next launch.
  Label all_;        // All operations of the instance have this label.
  Label fence_;      // The pauses that stand for barriers and waits have this one.
  std::unordered_map<Label, Label> own_;
  std::unordered_set<Label> met_;  // Its operations so far have had these awaited labels.
  bool has_begun_ = false;
  bool has_fence_ = false;
  bool owes_host_delay_ = false;
};

}  // namespace millrace
