#include "sim/compile/attention/attention_rounds.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "sim/compile/repeats/digest.hpp"

namespace millrace {
namespace {

// Whole picoseconds make equal work compare equal, in whichever order it was summed.
Time in_picoseconds(double ns) {
  return Time{static_cast<std::uint64_t>(std::llround(ns * 1e3))};
}

}  // namespace

AttentionRounds::AttentionRounds(const CompileContext& context, const AttentionOperands& operands,
                                 const AttentionPlan& plan)
    : operands_(operands),
      grid_(operands.sizes(), operands.form().mask, plan.blocking),
      ends_(plan.cores.size()),
      most_lag_(in_picoseconds(plan.total_ns / 200)) {
  for (const AttentionCore& core : plan.cores) {
    const auto first =
        static_cast<std::size_t>(std::ranges::find_if(plan.cores,
                                                      [&](const AttentionCore& other) {
                                                        return have_like_engines(core, other);
                                                      }) -
                                 plan.cores.begin());
    const bool is_new = first == kinds_.size();
    kinds_.push_back(is_new ? estimators_.size() : kinds_[first]);
    if (is_new) estimators_.emplace_back(context, operands, plan.blocking, core, plan.partials);
  }
  // A round is as long as the slowest core's job.
  const std::vector<AttentionLoad> loads = loads_of(grid_.job(0));
  const double slowest_ns =
      std::ranges::max(loads, {}, &AttentionLoad::busiest_of_core_ns).busiest_of_core_ns();
  for (const std::size_t kind : kinds_)
    jobs_of_a_round_ +=
        static_cast<std::uint64_t>(std::llround(slowest_ns / loads[kind].busiest_of_core_ns()));
}

std::vector<AttentionLoad> AttentionRounds::loads_of(const AttentionJob& job) {
  std::vector<AttentionLoad> loads;
  for (AttentionEstimator& estimator : estimators_) loads.push_back(estimator.of_job(job));
  return loads;
}

// Cores take turns, so that rounds repeat, unless that would put one too far behind.
std::size_t AttentionRounds::core_for(std::uint64_t job, const std::vector<Time>& durations) const {
  const auto end_on = [&](std::size_t core) { return ends_[core] + durations[kinds_[core]]; };
  const std::size_t soonest =
      std::ranges::min(std::views::iota(std::size_t{0}, ends_.size()), {}, end_on);
  const std::size_t in_turn = job % ends_.size();
  return estimators_.size() == 1 && end_on(in_turn) <= end_on(soonest) + most_lag_ ? in_turn
                                                                                   : soonest;
}

std::vector<AttentionRounds::Assignment> AttentionRounds::deal() {
  const std::uint64_t first = dealt_++ * jobs_of_a_round_;
  std::vector<Assignment> round;
  Digest digest;
  for (std::uint64_t index = first; index < std::min(first + jobs_of_a_round_, grid_.jobs());
       ++index) {
    const AttentionJob job = grid_.job(index);
    const std::vector<AttentionLoad> loads = loads_of(job);
    std::vector<Time> durations;
    for (const AttentionLoad& load : loads)
      durations.push_back(in_picoseconds(load.busiest_of_core_ns()));
    const std::size_t core = core_for(index, durations);
    round.push_back({job, core, durations[kinds_[core]]});
    ends_[core] += round.back().duration;

    digest << core;
    for (std::size_t resource = 0; resource <= AttentionLoad::l1; ++resource)
      digest << in_picoseconds(loads[kinds_[core]].ns[resource]).count();
  }
  digest_ = digest.value();
  return round;
}

std::uint64_t AttentionRounds::pass() {
  Digest digest;
  for (const Assignment& assignment : deal()) {
    std::array<std::uint64_t, 4> sums{};
    for (const QueryBlock& block : assignment.job) {
      const IndexRange positions{operands_.sizes().position_of(block.queries.begin),
                                 block.queries.count};
      sums[0] += grid_.steps_of(block);
      sums[1] += block.products() * block.rows();
      sums[2] += block.products() * block.keys.count;
      sums[3] += block.products() * block.members.count *
                 visible_pairs(operands_.form().mask, positions, block.keys);
    }
    for (const std::uint64_t sum : sums) digest << sum;
  }
  return (digest << digest_).value();
}

}  // namespace millrace
