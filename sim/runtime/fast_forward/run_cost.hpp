#pragma once

#include "sim/ir/task.hpp"

namespace millrace {

class Soc;

// What a run has cost the host so far, and whether it is going to cost enough to be worth a
// shortcut. A request and a task take about as long to simulate, so each counts as one.
class RunCost {
 public:
  explicit RunCost(const Soc& soc) : soc_(soc) {}

  // So many tasks have started.
  void start(std::uint64_t tasks) { started_ = tasks; }
  // Adds the likely cost of a task that is admitted within a stretch.
  void admit(const Task& task);
  // The periods that are still to come are likely to cost this much.
  void foresee(double cost);

  std::uint64_t so_far() const;
  // It stops growing once the run is known to be long.
  std::uint64_t admitted() const { return admitted_; }
  // The start of a run is too cheap to be worth any error.
  bool is_past_start() const;
  bool is_long() const { return is_long_; }
  // Whether the run would be long even without all that so_far() had counted `before`.
  bool is_long_since(std::uint64_t before) const;

 private:
  const Soc& soc_;
  std::uint64_t started_ = 0, admitted_ = 0;
  bool is_long_ = false;
};

}  // namespace millrace
