#include "sim/compile/attention/attention_grid.hpp"

#include <algorithm>
#include <numeric>

namespace millrace {
namespace {

IndexRange nth_range(std::uint64_t index, std::uint64_t size, std::uint64_t extent) {
  return {index * size, std::min(size, extent - index * size)};
}

}  // namespace

AttentionGrid::AttentionGrid(const AttentionSizes& sizes, const KeyMask& mask,
                             const AttentionBlocking& blocking)
    : sizes_(sizes),
      mask_(mask),
      blocking_(blocking),
      key_alignment_(std::clamp<std::uint64_t>(sizes.page_size, 1, blocking.keys)),
      query_blocks_(ceil_div(sizes.queries, blocking.queries)),
      member_blocks_(ceil_div(sizes.group(), blocking.members)),
      kv_blocks_(ceil_div(sizes.kv_heads, blocking.kv_heads)),
      head_blocks_(ceil_div(sizes.batch, blocking.sequences) * kv_blocks_ * member_blocks_) {
  if (mask.is_causal) {
    const std::uint64_t reach = mask.window == 0 ? sizes.keys : mask.window - 1;
    rising_ = std::min(query_blocks_,
                       ceil_div(reach - std::min(reach, sizes.position_of(0)), blocking.queries));
  }
  pairs_ = ceil_div(rising_, 2);
  const std::uint64_t ragged = sizes.queries % blocking.queries == 0 ? 0 : 1;
  const std::uint64_t ragged_pairs = rising_ == query_blocks_ ? ragged : 0;
  const std::uint64_t ragged_blocks = ragged - ragged_pairs;
  // After so many pairs, the diagonal cuts the steps at the same places again.
  const std::uint64_t cycle = blocking.keys / std::gcd(blocking.keys, blocking.queries);
  const std::uint64_t regular = (rising_ / 2 - std::min(rising_ / 2, ragged_pairs)) / cycle * cycle;
  const IndexRange repeating{ragged_pairs, regular};
  const IndexRange level{pairs_, query_blocks_ - rising_ - ragged_blocks};
  phases_ = {repeating, level, IndexRange{repeating.end(), pairs_ - repeating.end()},
             IndexRange{0, ragged_pairs}, IndexRange{level.end(), ragged_blocks}};
}

AttentionJob AttentionGrid::job_at(std::uint64_t head, std::uint64_t slot,
                                   std::uint64_t part) const {
  const std::uint64_t first = head * query_blocks_;
  AttentionJob blocks;
  blocks.push_back(block(first + (slot < pairs_ ? slot : rising_ + slot - pairs_), part));
  if (slot < rising_ / 2) blocks.push_back(block(first + rising_ - 1 - slot, part));
  return blocks;
}

AttentionJob AttentionGrid::job(std::uint64_t index) const {
  std::uint64_t rest = index / blocking_.parts;
  const IndexRange* phase = phases_.data();
  for (; rest >= phase->count * head_blocks_; ++phase) rest -= phase->count * head_blocks_;
  return job_at(rest / phase->count, phase->begin + rest % phase->count, index % blocking_.parts);
}

std::vector<AttentionGrid::Sample> AttentionGrid::samples() const {
  std::vector<Sample> all;
  for (const IndexRange phase : phases_) {
    const std::uint64_t half = phase.count / 2;
    for (const IndexRange slots :
         {IndexRange{phase.begin, half}, {phase.begin + half, phase.count - half}}) {
      if (slots.count == 0) continue;
      all.push_back({job_at(0, slots.begin + slots.count / 2, blocking_.parts - 1),
                     slots.count * head_blocks_ * blocking_.parts});
    }
  }
  return all;
}

IndexRange AttentionGrid::keys_of(IndexRange queries) const {
  const IndexRange seen =
      keys_seen(mask_, {sizes_.position_of(queries.begin), queries.count}, sizes_.keys);
  const std::uint64_t lead = seen.begin % key_alignment_;
  return {seen.begin - lead, seen.count + lead};
}

QueryBlock AttentionGrid::block(std::uint64_t number, std::uint64_t part) const {
  const std::uint64_t head = number / query_blocks_;
  QueryBlock block{
      .sequences = nth_range(head / member_blocks_ / kv_blocks_, blocking_.sequences, sizes_.batch),
      .kv_heads =
          nth_range(head / member_blocks_ % kv_blocks_, blocking_.kv_heads, sizes_.kv_heads),
      .members = nth_range(head % member_blocks_, blocking_.members, sizes_.group()),
      .queries = nth_range(number % query_blocks_, blocking_.queries, sizes_.queries),
      .number = number,
      .part = part};
  const IndexRange all = keys_of(block.queries);
  const auto start_of = [&](std::uint64_t nth) {
    const std::uint64_t pieces = ceil_div(all.count, key_alignment_);
    return std::min(all.count, scale_down(pieces, nth, blocking_.parts) * key_alignment_);
  };
  block.keys = {all.begin + start_of(part), start_of(part + 1) - start_of(part)};
  return block;
}

IndexRange AttentionGrid::keys_of_step(const QueryBlock& block, std::uint64_t step) const {
  const IndexRange within = nth_range(step, blocking_.keys, block.keys.count);
  return {block.keys.begin + within.begin, within.count};
}

std::uint64_t AttentionGrid::steps() const {
  std::uint64_t of_a_head = 0;
  for (std::uint64_t index = 0; index < query_blocks_ * blocking_.parts; ++index)
    of_a_head += steps_of(block(index / blocking_.parts, index % blocking_.parts));
  return of_a_head * head_blocks_;
}

// No block sees fewer keys than the first query or the last.
std::uint64_t AttentionGrid::most_parts() const {
  const auto seen_by = [this](std::uint64_t query) {
    return keys_seen(mask_, {sizes_.position_of(query), 1}, sizes_.keys).count;
  };
  return ceil_div(std::min(seen_by(0), seen_by(sizes_.queries - 1)), key_alignment_);
}

}  // namespace millrace
