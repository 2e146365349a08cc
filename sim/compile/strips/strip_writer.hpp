#pragma once

#include "sim/compile/strips/strip_plan.hpp"

namespace millrace {

// Adds to `into` the pieces of a group's layers, the copies that carry their halos from strip to
// strip, and the tensors that those use. Halos that spill lie in the memory `far`.
void write_strips(const LayerGroup& group, const StripPlan& plan, const std::string& far,
                  Program& into);

}  // namespace millrace
