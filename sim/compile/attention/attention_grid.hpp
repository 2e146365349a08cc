#pragma once

#include "sim/ir/kinds/attention.hpp"

namespace millrace {

// How an attention is cut up. Each size is the most that one block has.
struct AttentionBlocking {
  std::uint64_t sequences = 1;
  std::uint64_t kv_heads = 1;
  std::uint64_t members = 1;  // These query heads of a group. If it is not all, the above are 1.
  std::uint64_t queries = 1;
  std::uint64_t keys = 1;   // For pages it is a divisor or a multiple of their size.
  std::uint64_t parts = 1;  // The keys of a block of queries are shared among so many jobs.
  std::uint64_t buffer_sets = 1;
  // Otherwise one step has all the keys of its queries, and a plain softmax normalises its scores.
  bool is_online = true;
};

// Queries that stay in L1 while the blocks of their keys pass by, one in each step.
struct QueryBlock {
  IndexRange sequences, kv_heads, members, queries;
  IndexRange keys;
  std::uint64_t number = 0;  // The parts of a split block have the same.
  std::uint64_t part = 0;

  // A step has a product for each of so many KV heads, and each product has so many rows.
  std::uint64_t products() const { return sequences.count * kv_heads.count; }
  std::uint64_t rows() const { return members.count * queries.count; }
};

// What one core takes at a time.
using AttentionJob = boost::container::static_vector<QueryBlock, 2>;

// Numbers the jobs of an attention. Where a causal mask gives each block of queries more keys than
// the last, a job pairs an early block with a late one, so that all such jobs have the same work.
// Jobs that repeat one pattern come first, for all heads, so that they make one long stretch.
class AttentionGrid {
 public:
  AttentionGrid(const AttentionSizes& sizes, const KeyMask& mask,
                const AttentionBlocking& blocking);

  std::uint64_t jobs() const {
    return head_blocks_ * (pairs_ + query_blocks_ - rising_) * blocking_.parts;
  }
  AttentionJob job(std::uint64_t index) const;
  // Each of these stands for so many jobs that are much like it.
  struct Sample {
    AttentionJob job;
    std::uint64_t count;
  };
  std::vector<Sample> samples() const;

  std::uint64_t blocks() const { return head_blocks_ * query_blocks_; }
  std::uint64_t blocks_of_a_head() const { return query_blocks_; }
  QueryBlock block(std::uint64_t number, std::uint64_t part = 0) const;

  std::uint64_t steps_of(const QueryBlock& block) const {
    return ceil_div(block.keys.count, blocking_.keys);
  }
  IndexRange keys_of_step(const QueryBlock& block, std::uint64_t step) const;
  // The steps of all jobs.
  std::uint64_t steps() const;
  // With more parts than this, one would have no keys.
  std::uint64_t most_parts() const;

 private:
  // The jobs of a head are numbered by slots: first its pairs, and then its other blocks.
  AttentionJob job_at(std::uint64_t head, std::uint64_t slot, std::uint64_t part) const;
  IndexRange keys_of(IndexRange queries) const;

  AttentionSizes sizes_;
  KeyMask mask_;
  AttentionBlocking blocking_;
  std::uint64_t key_alignment_;  // Steps start at multiples of this.
  std::uint64_t query_blocks_, member_blocks_, kv_blocks_, head_blocks_;
  std::uint64_t rising_ = 0;  // So many of a head's first blocks are paired.
  std::uint64_t pairs_;
  std::array<IndexRange, 5> phases_;  // These slots are taken in turn, each for all heads.
};

}  // namespace millrace
