#pragma once

#include "sim/compile/attention/attention_estimate.hpp"
#include "sim/compile/attention/attention_plan.hpp"

namespace millrace {

// Deals out an attention's jobs in rounds, each to the core that would end it first. Where cores
// and jobs are alike, each core has one job in each round.
class AttentionRounds {
 public:
  struct Assignment {
    AttentionJob job;
    std::size_t core;  // It is a place among the plan's cores.
    Time duration;     // This is an estimate.
  };

  AttentionRounds(const CompileContext& context, const AttentionOperands& operands,
                  const AttentionPlan& plan);

  std::uint64_t count() const { return ceil_div(grid_.jobs(), jobs_of_a_round_); }
  std::uint64_t dealt() const { return dealt_; }
  std::vector<Assignment> deal();
  // Deals a round, and returns a digest that equals that of any round with the same work.
  std::uint64_t pass();

 private:
  std::vector<AttentionLoad> loads_of(const AttentionJob& job);
  std::size_t core_for(std::uint64_t job, const std::vector<Time>& durations) const;

  const AttentionOperands& operands_;
  AttentionGrid grid_;
  std::vector<AttentionEstimator> estimators_;  // There is one for each kind of core.
  std::vector<std::size_t> kinds_;              // Each core has one of those.
  std::vector<Time> ends_;
  Time most_lag_;
  std::uint64_t jobs_of_a_round_ = 0;
  std::uint64_t dealt_ = 0;
  std::uint64_t digest_ = 0;  // It belongs to the last round.
};

}  // namespace millrace
