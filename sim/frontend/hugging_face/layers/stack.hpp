#pragma once

#include "sim/frontend/hugging_face/inference.hpp"
#include "sim/frontend/hugging_face/layers/matrices.hpp"

namespace millrace {

// The sequences of a step that have the same length. Activations are [all new tokens, width], so
// that all sequences share one pass over the weights, and a group has consecutive rows there.
struct SequenceGroup {
  std::string suffix;  // It tells the groups' tensors apart.
  std::uint64_t count = 0;
  std::uint64_t tokens = 0;    // Each sequence has this many new tokens,
  std::uint64_t context = 0;   // this many with the earlier ones,
  std::uint64_t capacity = 0;  // and this many at the end of the run.
  std::uint64_t first_sequence = 0;
  std::uint64_t first_row = 0;

  std::uint64_t rows() const { return count * tokens; }
  View rows_of(const View& all) const { return all.narrowed(0, first_row, rows()); }
};

// One pass through the layers.
struct Step {
  bool decodes = false;
  std::vector<SequenceGroup> groups;
  std::uint64_t first_token = 0;  // Earlier steps have taken this many tokens.

  std::uint64_t rows() const { return groups.back().first_row + groups.back().rows(); }
  std::uint64_t batch() const { return groups.back().first_sequence + groups.back().count; }
};

// The matrices and biases of an MLP, or stacks of them. Only a gated MLP has a gate.
struct FeedForward {
  struct Projection {
    StoredMatrix matrix;
    View bias;
  };
  Projection gate, up, down;
};

// One step of one stack of layers, with the operations that all kinds of block are made of.
struct Stack {
  LayerBuilder& builder;
  const Transformer& model;
  const Inference& run;
  Step step;
  std::string prefix;  // The names of an encoder's tensors and rows start with it.
  Matrices matrices{builder};
  std::uint64_t layer = 0;  // This layer is being built.

  WeightFormat format_of(std::string_view matrix) const {
    return run.format_of(model.naming.module(matrix, layer));
  }

  // `matrix` is the projection's key in a family's `names`.
  View linear(const std::string& name, std::string_view matrix, const View& x, std::uint64_t width,
              bool has_bias, const Steps& then = {});
  View norm(const std::string& name, const View& x, const Steps& then = {});
  Steps activation() const;
  // Adds up the partial results of the chips that share a layer. On one chip it returns `part`.
  View sum_over_chips(const std::string& name, const View& part);

  // `kind` starts the keys of the matrices in a family's `names`. With `count`, they are stacks.
  FeedForward declare_mlp(const std::string& name, const std::string& kind, std::uint64_t width,
                          std::uint64_t inner, std::optional<std::uint64_t> count = {});
  View mlp(const std::string& name, const View& x, const FeedForward& weights, const Steps& then,
           const View& to = {});

  // Returns a group's rows of `all` as [sequences, tokens, heads, size].
  View heads_of(const SequenceGroup& group, const View& all, std::uint64_t size) {
    return builder.reshape(group.rows_of(all),
                           {group.count, group.tokens, all.shape()[1] / size, size});
  }
};

}  // namespace millrace
