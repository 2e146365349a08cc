#pragma once

#include "sim/compile/passes/pass.hpp"

namespace millrace {

// Whether `op` is an attention that some instance has no core to run fused.
bool needs_unfusing(const Operation& op, const Config& config, std::uint64_t iterations);

// Writes each of those out as products and a softmax on temporaries, which other cores can share.
void unfuse_attention(Program& program, const PassContext& context);

}  // namespace millrace
