#include "sim/compile/attention/attention_grid.hpp"

#include <algorithm>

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
      head_blocks_(ceil_div(sizes.batch, blocking.sequences) * kv_blocks_ * member_blocks_) {}

AttentionJob AttentionGrid::job(std::uint64_t index) const {
  const std::uint64_t first = index / jobs_of_a_head() * query_blocks_;
  const std::uint64_t part = index % blocking_.parts;
  const std::uint64_t early = index % jobs_of_a_head() / blocking_.parts;
  const std::uint64_t late = query_blocks_ - 1 - early;
  AttentionJob blocks{block(first + early, part)};
  if (mask_.is_causal && late != early) blocks.push_back(block(first + late, part));
  return blocks;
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
  for (std::uint64_t index = 0; index < jobs_of_a_head(); ++index) {
    for (const QueryBlock& each : job(index)) of_a_head += steps_of(each);
  }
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
