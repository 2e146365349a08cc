#pragma once

#include "sim/compile/attention/attention_cores.hpp"

namespace millrace {

struct AttentionPlan {
  AttentionBlocking blocking;
  std::vector<AttentionCore> cores;  // These have room for it.
  MemoryId partials = 0;             // The parts of a split context meet in this memory.
  double total_ns = 0;
};

// Chooses the blocks by their estimated time. Fails if none fit.
AttentionPlan plan_attention(LoweringJob& job, const AttentionOperands& operands);

// The room that the parts of one block of queries take in that memory.
Bytes partials_of_a_block(const AttentionSizes& sizes, const AttentionBlocking& blocking);

// Whether two cores take the same time for the same work.
bool have_like_engines(const AttentionCore& a, const AttentionCore& b);

}  // namespace millrace
