#pragma once

#include "sim/frontend/onnx/builder.hpp"

namespace millrace::onnx {

struct AttentionValues {
  Value queries, keys, values;  // Each is [batch, heads, tokens, size], in any order in memory.
  std::optional<Value> bias;    // It broadcasts to [batch, heads, queries, keys].
  KeyMask mask;
  bool caps_scores = false;
  bool gives_tokens_first = false;  // The result lies as [batch, tokens, heads, size].
};

// Whether they make an `attention` operation. Empty ones, constants and quantised queries do not.
bool can_attend(const AttentionValues& given);
// Returns [batch, heads, queries, value size].
Value attend(Builder& builder, const AttentionValues& given);

}  // namespace millrace::onnx
