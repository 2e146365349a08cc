#pragma once

#include "sim/compile/attention/attention_grid.hpp"

namespace millrace {

// The parts of an attention's operands that its blocks need. In L1 the queries and results of a
// block are [sequences, KV heads, rows, size], and the keys and values of a step are
// [sequences, KV heads, keys, size], so that a step has one product for all its heads.
class AttentionOperands {
 public:
  explicit AttentionOperands(const Action& attention);

  const Action& action() const { return action_; }
  const AttentionSizes& sizes() const { return sizes_; }
  const AttentionForm& form() const { return action_.get<AttentionForm>(); }
  const View& whole(AttentionOperand which) const { return attention_operand(action_, which); }

  // Whether the rows of a product go token by token, and not head by head.
  bool has_rows_by_token() const { return has_rows_by_token_; }
  // Whether each value is the start of its key, as in latent attention, so that one load has both.
  bool has_values_in_keys() const { return has_values_in_keys_; }
  // Whether a part of the operand has the shape that it would have in a buffer.
  bool is_usable_in_place(AttentionOperand which) const;

  // The part of an operand for a step, as pieces that follow each other in its buffer. Each is one
  // plain copy or one gather.
  struct Pieces {
    View all;
    std::size_t head_dimension;
    IndexRange sequences;
    std::uint64_t heads_each;  // If this is 0, `all` is the only piece.
    IndexRange pages;          // Unless it is empty, `all` is cut from the pool and has every page.

    std::uint64_t count() const;
    std::uint64_t sequence_of(std::uint64_t index) const;
    // For pages this is the table to gather from.
    View piece(std::uint64_t index) const;
    Shape shape_of_a_piece() const;
    // A gather reads the heads of a page together, and writes each head's pages together.
    Shape permutation() const;
  };
  Pieces pieces(AttentionOperand which, const QueryBlock& block, IndexRange keys) const;
  // The keys that a step loads, since it takes whole pages.
  std::uint64_t keys_loaded(std::uint64_t keys) const;
  View bias(const QueryBlock& block, IndexRange keys) const;

 private:
  IndexRange query_heads(const QueryBlock& block) const;

  Action action_;
  AttentionSizes sizes_;
  bool has_rows_by_token_, has_values_in_keys_;
};

}  // namespace millrace
