#pragma once

#include "sim/ir/action.hpp"

namespace millrace {

// The first three are also the places of those inputs.
enum AttentionOperand : std::size_t { query_operand, key_operand, value_operand, result_operand };

// Consecutive positions along a dimension.
struct IndexRange {
  std::uint64_t begin = 0;
  std::uint64_t count = 0;

  std::uint64_t end() const { return begin + count; }
};

// The sizes of an attention, whatever the layouts of its operands.
struct AttentionSizes {
  explicit AttentionSizes(const Action& attention);

  // So many query heads share a KV head.
  std::uint64_t group() const { return heads / kv_heads; }
  // The queries are the last tokens of their sequence.
  std::uint64_t position_of(std::uint64_t query) const {
    return keys - std::min(keys, queries) + query;
  }

  std::uint64_t batch, heads, kv_heads;
  std::uint64_t queries, keys;
  std::uint64_t key_size, value_size;
  std::uint64_t page_size = 0;  // It is 0 unless the keys and values are paged.
};

const View& attention_operand(const Action& attention, AttentionOperand which);
// These are null if it has none.
const View* page_table_of(const Action& attention);
const View* bias_of(const Action& attention);

// Those of so many keys that any of the queries at these positions sees.
IndexRange keys_seen(const KeyMask& mask, IndexRange queries, std::uint64_t keys);
// The pairs of a query and a key that it sees.
std::uint64_t visible_pairs(const KeyMask& mask, IndexRange queries, IndexRange keys);

// An online softmax keeps these for each row, in 32 bits each.
enum RowStatistic : std::uint64_t {
  row_maximum,
  row_sum,         // It sums exp(score - maximum).
  row_correction,  // It is exp(earlier maximum - maximum).
  row_reciprocal,  // It is 1 / sum.
  row_statistics,
};

}  // namespace millrace
