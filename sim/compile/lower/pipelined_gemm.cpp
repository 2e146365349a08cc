#include "sim/compile/lower/pipelined_gemm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/compile/lower/pipelined_kernel.hpp"
#include "sim/compile/memory/no_room.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

// Without compile.tile, a stage is four tiles each way.
Shape stage_size(const LoopNest& nest, const Choices& choices) {
  Shape size;
  for (const LoopNest::Loop& loop : nest.loops()) {
    const std::uint64_t given = choices.tile[static_cast<std::size_t>(loop.name)];
    const std::uint64_t side =
        round_up(given != 0 ? given : 4 * choices.loader.tile, loop.alignment);
    size.push_back(loop.name == LoopName::batch ? 1 : std::min(side, loop.extent));
  }
  return size;
}

namespace {

void check_whole_bytes(const Operation& op, const LoaderChoices& loader) {
  constexpr std::uint64_t most_in_a_byte = 4;
  const bool packs_b = loader.convert && op.inputs[0].tensor().is_packed() &&
                       op.inputs[0].dtype() != op.inputs[1].dtype();
  if (packs_b) op.fail("a loader that converts to a type of under 8 bits is not modelled");
  const bool has_packed = op.inputs[0].tensor().is_packed() || op.inputs[1].tensor().is_packed() ||
                          op.output.tensor().is_packed();
  if (has_packed && loader.tile % most_in_a_byte != 0) {
    op.fail("with elements of under 8 bits, compile.loader.tile must be a multiple of 4");
  }
}

class PipelinedGemm : public Lowering {
 public:
  PipelinedGemm(CompileContext& context, LoopNest nest, const std::vector<Worker>& workers,
                const Choices& choices)
      : nest_(std::move(nest)), size_(stage_size(nest_, choices)), box_(size_) {
    check_whole_bytes(nest_.op(), choices.loader);
    box_.back() = nest_.loops().back().extent;
    order_ = choices.order == LoopOrder::n_outer ? nest_.orders().back() : nest_.orders().front();
    boxes_ = elements_of(nest_.trips(box_));
    Bytes needed;
    for (const Worker& worker : workers) {
      PipelinedKernel kernel(nest_, choices, worker, size_, context.labels);
      needed = kernel.room_needed();
      if (needed > worker.room.size || kernels_.size() == boxes_) continue;
      kernels_.push_back(std::move(kernel));
      context.next_core = worker.core + 1;
    }
    if (kernels_.empty()) {
      const Worker& last = workers.back();
      throw NoRoom(
          nest_.op().place(),
          fmt::format("'{}' does not fit: its stages of {} need {} of L1, and core {} has {} free",
                      nest_.op().output.tensor().name, nest_.describe(size_), to_text(needed),
                      last.core, to_text(last.room.size)),
          last.l1, needed - last.room.size);
    }
    mapping_ = {workers[0].engine_name(),
                kernels_.size(),
                nest_.describe(size_),
                elements_of(nest_.trips(size_)),
                {"staged loader"}};
  }

  bool emit(std::deque<Task>& tasks) override {
    for (std::size_t tried = 0; tried < kernels_.size(); ++tried) {
      PipelinedKernel& kernel = kernels_[turn_++ % kernels_.size()];
      if (kernel.is_idle() && begun_ < boxes_)
        kernel.begin(nest_.tile_at(nest_.whole(), box_, order_, begun_++));
      if (kernel.is_idle()) continue;
      kernel.emit_step(tasks);
      if (kernel.is_idle()) tasks.back().progress = 1 / static_cast<double>(boxes_);
      return true;
    }
    return false;
  }

  Mapping mapping() const override { return mapping_; }

 private:
  LoopNest nest_;
  Shape size_, box_, order_;
  std::uint64_t boxes_, begun_ = 0, turn_ = 0;
  std::vector<PipelinedKernel> kernels_;
  Mapping mapping_;
};

}  // namespace

std::unique_ptr<Lowering> lower_to_pipelined_gemm(LoweringJob& job) {
  if (job.choices().loader.schedule == LoaderSchedule::automatic) return nullptr;
  return std::make_unique<PipelinedGemm>(job.context, LoopNest(job.op), job.workers(),
                                         job.choices());
}

}  // namespace millrace
