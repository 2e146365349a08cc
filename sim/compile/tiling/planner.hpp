#pragma once

#include "sim/compile/tiling/tile_plan.hpp"
#include "sim/compile/tiling/tile_search.hpp"

namespace millrace {

// Chooses how one computation is cut into tiles, who runs them, and what is staged.
class Planner {
 public:
  Planner(CompileContext& context, const Operation& op, std::vector<Worker> workers,
          Choices choices)
      : context_(context), nest_(op), workers_(std::move(workers)), choices_(std::move(choices)) {}

  // Operations with the same key can share an outline.
  PlanKey key() const;
  // The plans that fit, the best by its estimate first. Fails if there is none.
  std::vector<PlanOutline> candidates(Effort effort) const;
  std::optional<TilePlan> fill_in(const PlanOutline& outline) const;
  // The plan that the context has for operations like this one. If it has none, it gets the best by
  // its estimate.
  TilePlan plan() const;
  // The planner of the operation that adds up the sums of a split reduction.
  Planner of_sum(const Partition& partition) const;

 private:
  std::vector<PlanOutline> search(const TilingJob& job, Division division, Effort effort,
                                  Bytes& least_size) const;
  PlanOutline best_by_estimate() const;
  [[noreturn]] void refuse(Bytes least_size) const;

  CompileContext& context_;
  LoopNest nest_;
  std::vector<Worker> workers_;
  Choices choices_;
};

}  // namespace millrace
