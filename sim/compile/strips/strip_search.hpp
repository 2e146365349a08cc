#pragma once

#include "sim/compile/strips/layer_estimate.hpp"
#include "sim/compile/strips/strip_plan.hpp"

namespace millrace {

// Consecutive layers that are to run depth-first.
struct StripChoice {
  LayerGroup group;
  StripPlan plan;
  // These temporaries must lie in DRAM, or they could take the room of the strips.
  std::vector<const Tensor*> kept_out;
};

// Chooses groups among the operations from `begin` up to `end`, which all may run in strips, and
// their plans. It leaves whole the layers for which strips promise no gain.
std::vector<StripChoice> choose_strips(const Program& program, const UsesByTensor& uses,
                                       const PassContext& context, const MemoryMap& memories,
                                       const ChipRoom& room, std::size_t begin, std::size_t end);

}  // namespace millrace
