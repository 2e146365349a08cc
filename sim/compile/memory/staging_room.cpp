#include "sim/compile/memory/staging_room.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace millrace {

bool crowds_out_staging(const ProgramPlan& plan, const CompileContext& context,
                        const Tensor& tensor,
                        const std::function<std::optional<MemoryId>(const Tensor&)>& memory_of) {
  const Bytes room = context.free_room(*context.memories.l2()).size;
  if (context.config.system_dma.count == 0 || context.config.compile.staging == Staging::off ||
      tensor.size() > room)
    return false;
  const Bytes left = room - tensor.size();
  const auto is_in_dram = [&](const View& view) {
    const Tensor& root = view.tensor().root();
    if (&root == &tensor) return false;
    const std::optional<MemoryId> memory = memory_of(root);
    return memory ? memory == context.memories.dram() : root.size() > left;
  };
  const double l1 = context.memories[context.memories.l1_of(context.first_core)].size.real();

  const Uses& uses = plan.uses.at(&tensor);
  double more = 0;
  for (const Operation& op :
       std::span(plan.program.ops).subspan(uses.first, uses.last + 1 - uses.first)) {
    if (!op.is_product() || !is_in_dram(op.inputs[1])) continue;
    // The weights come once for each part of the input that stays, in L2 or else in a tile's
    // buffer. An input that is on chip already needs only some room for the weights to pass
    // through.
    const double weights = op.inputs[1].bytes().real();
    double kept = std::min(op.inputs[0].bytes().real(), weights);
    if (!is_in_dram(op.inputs[0])) kept = std::min(kept, l1);
    const auto passes = [&](Bytes free) {
      return std::ceil(kept / std::max(free.real() / 2, l1 / 4));
    };
    more += (passes(left) - passes(room)) * weights;
  }
  return more > tensor.size().real() * static_cast<double>(uses.reads + uses.writes);
}

}  // namespace millrace
