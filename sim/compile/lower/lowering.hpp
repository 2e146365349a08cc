#pragma once

#include <deque>

#include "sim/compile/lower/dma_selector.hpp"
#include "sim/compile/lower/index_tracker.hpp"
#include "sim/compile/tiling/worker.hpp"

namespace millrace {

// What the compiler chose for one operation, for people to read.
struct Mapping {
  std::string engine;
  std::size_t cores = 1;
  std::string tile;
  std::uint64_t steps = 1;
  std::vector<std::string> notes;
};

// Makes the parts of one operation, a few at a time.
class Lowering {
 public:
  virtual ~Lowering() = default;

  // Adds the next tasks, or returns false when there is none left.
  virtual bool emit(std::deque<Task>& tasks) = 0;
  virtual Mapping mapping() const = 0;

  // A lowering whose tasks repeat returns the marks that come before those of the next emit(), one
  // at each call. leave_out() then passes over so many periods from the last mark on.
  virtual std::optional<PeriodMark> next_mark() { return std::nullopt; }
  virtual void leave_out(std::uint64_t /*periods*/) {}
};

// One operation on its way through the table of lowerings. What several of them ask about is worked
// out once, when the first one does.
class LoweringJob {
 public:
  LoweringJob(const Operation& operation, CompileContext& instance, DmaSelector& dmas,
              const IndexTracker& indices)
      : op(operation), context(instance), tracker(indices), dmas_(dmas) {}

  const Choices& choices();
  // The core that the operation is tied to, if any.
  std::optional<std::size_t> required_core() const { return dmas_.required_core(op); }
  DmaSelector& dmas() const { return dmas_; }
  // The cores that can run a computation.
  const std::vector<Worker>& workers();
  // The task that would run anything but a computation as it is written. The first call takes a DMA
  // engine's turn for a move, also if the move is then cut up.
  Task& direct_task();
  // The DMA engine for a part of a move.
  Unit dma_for(const Operation& part) { return dmas_.choose(part, context); }

  const Operation& op;
  CompileContext& context;
  const IndexTracker& tracker;

 private:
  DmaSelector& dmas_;
  std::optional<Choices> choices_;
  std::vector<Worker> workers_;
  std::optional<Task> direct_task_;
};

// Whether lower() would cut the operation into the tiles of a plan.
bool is_tiled_by_plan(LoweringJob& job);
// Returns null if the operation runs as one task.
std::unique_ptr<Lowering> lower(LoweringJob& job);

}  // namespace millrace
