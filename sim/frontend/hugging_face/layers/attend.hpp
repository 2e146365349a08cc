#pragma once

#include "sim/frontend/hugging_face/layers/kv_cache.hpp"

namespace millrace {

// Adds an `attention` operation on the cache's entries. The queries and the result are
// [sequences, tokens, heads, size].
void attend(Stack& stack, const std::string& name, const View& queries, const KvEntries& keys,
            const KvEntries& values, const View& result, KeyMask mask = {}, const View& bias = {});

// Returns the cosines and sines for a group's new tokens, as [tokens, 1, rotated elements].
View rotations_of(Stack& stack, const SequenceGroup& group);

}  // namespace millrace
