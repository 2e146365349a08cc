#pragma once

#include <vector>

#include "sim/frontend/hugging_face/layers/kv_cache.hpp"

namespace millrace {

// Builds the attention blocks of a step, with their projections. Each result takes the steps of
// `then`.
class Attention {
 public:
  explicit Attention(Stack& stack)
      : stack_(stack), builder_(stack.builder), model_(stack.model), cache_(stack) {}

  View add(const std::string& name, const Block& block, const View& x, const Steps& then);
  // Attends to an encoder's result. Without `encoded`, the cache already has its keys and values.
  View add_cross(const std::string& name, const View& x, const View& encoded, const Steps& then);

  KvCache& cache() { return cache_; }

 private:
  struct Operands {
    View queries;
    KvEntries keys, values;
  };

  // Returns the product that has each of the queries, the keys and the values.
  std::array<View, 3> project(const std::string& name, const View& x);
  View positioned(const std::string& name, const SequenceGroup& group, View heads);
  // Positions the queries and keys, and appends to the cache. The result has each group's operands.
  std::vector<Operands> prepare(const std::string& name, const Block& block,
                                const std::array<View, 3>& projections);
  void mix(const std::string& name, const Block& block, const SequenceGroup& group,
           const Operands& operands, const View& result);
  View position_bias(const SequenceGroup& group, std::uint64_t keys);

  Stack& stack_;
  LayerBuilder& builder_;
  const Transformer& model_;
  KvCache cache_;
  // All layers share a group's bias. The key is its first sequence.
  std::map<std::uint64_t, View> biases_;
};

}  // namespace millrace
