#include "sim/frontend/hugging_face/layers/kv_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "models/kit/base/random.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_page_indices = 1U << 25U;

// Pages lie in no order, as after a server has run for a while.
std::vector<std::uint64_t> shuffled(std::uint64_t count) {
  std::vector<std::uint64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  Random random(count);
  for (std::uint64_t i = count; i > 1; --i) std::swap(order[i - 1], order[random.below(i)]);
  return order;
}

}  // namespace

KvEntries KvCache::append(const std::string& name, const SequenceGroup& group, const Block& block,
                          const View& fresh) {
  if (!stack_.model.has_cache) return {fresh, group.tokens, true};
  const bool decodes = stack_.step.decodes;
  Ring ring{std::min(group.capacity, block.window)};
  ring.kept = std::min(group.tokens, ring.length);
  ring.first_new = decodes ? (group.context - 1) % ring.length : 0;
  ring.visible =
      decodes && block.is_chunked ? ring.first_new + 1 : std::min(group.context, ring.length);

  const View stored = as_cached(name, fresh);
  const View last = stored.narrowed(1, group.tokens - ring.kept, ring.kept);
  const std::uint64_t heads = fresh.shape()[2];
  const std::uint64_t size = fresh.shape()[3];
  const std::string tensor = name + "_cache" + group.suffix;
  KvEntries cached{.tokens = ring.visible};
  if (run_.page_size == 0) {
    const View cache =
        builder_.cache(tensor, {group.count, heads, ring.length, size}, run_.kv_dtype);
    builder_.heads_first(name + "_append", last, cache.narrowed(2, ring.first_new, ring.kept));
    cached.all = cache.narrowed(2, 0, ring.visible);
  } else {
    const PageTable& table = page_table(group, ring, heads);
    const std::uint64_t pages = table.pages.elements();
    const View pool = builder_.cache(tensor, {pages * heads * run_.page_size, size}, run_.kv_dtype);
    builder_.add(name + "_append",
                 {.kind = &ops::scatter, .inputs = {last, table.slots}, .output = pool});
    cached.all = builder_.reshape(pool, {pages, heads, run_.page_size, size});
    cached.pages = table.pages.narrowed(1, 0, ceil_div(ring.visible, run_.page_size));
  }
  // A prompt that is longer than the ring needs more than the cache keeps.
  return ring.kept == group.tokens ? cached : KvEntries{stored, group.tokens, true};
}

View KvCache::as_cached(const std::string& name, const View& fresh) {
  const std::optional<CacheFormat>& format = run_.quantisation.cache;
  if (!format) return builder_.cast(name + "_cast", fresh, run_.kv_dtype);
  const Shape shape{format->scaling == CacheFormat::Scaling::tensor ? 1 : fresh.shape()[2],
                    format->scaling == CacheFormat::Scaling::channel ? fresh.shape()[3] : 1};
  const View scales = builder_.declare(name + "_scale", shape, DataType::f32, Role::weights);
  return builder_.apply(
      name + "_cast", "requantize", {fresh, scales},
      builder_.declare(name + "_cast", fresh.shape(), run_.kv_dtype, Role::temporary));
}

const KvCache::PageTable& KvCache::page_table(const SequenceGroup& group, const Ring& ring,
                                              std::uint64_t heads) {
  PageTable& table = page_tables_[{group.first_sequence, ring.length}];
  if (table.pages) return table;
  const std::uint64_t each = ceil_div(ring.length, run_.page_size);
  const auto declare = [&](Values pages, Values slots) -> const PageTable& {
    table = {
        builder_.indices("pages", {group.count, each}, Role::state, std::move(pages)),
        builder_.indices("slots", {group.count, ring.kept, heads}, Role::state, std::move(slots))};
    return table;
  };
  if (builder_.only_counts())
    return declare({.kind = Values::Kind::uniform}, {.kind = Values::Kind::uniform});
  builder_.check_room({.indices = static_cast<double>(group.count * (each + ring.kept * heads))},
                      "lower 'batch' or 'context'");
  if (group.count * std::max(each, ring.kept) > most_page_indices / heads ||
      group.count * heads * each * run_.page_size > largest_index(DataType::i32)) {
    throw InputError(builder_.where(),
                     fmt::format("a paged cache may have {} indices and 2^31 rows in a layer; "
                                 "lower 'batch' or 'context'",
                                 most_page_indices));
  }
  const std::vector<std::uint64_t> order = shuffled(group.count * each);
  Values pages{.list = {order.begin(), order.end()}};
  Values slots;
  for (std::uint64_t sequence = 0; sequence < group.count; ++sequence) {
    for (std::uint64_t i = 0; i < ring.kept * heads; ++i) {
      const std::uint64_t slot = ring.first_new + i / heads;
      const std::uint64_t page = order[sequence * each + slot / run_.page_size];
      slots.list.push_back(static_cast<std::int64_t>((page * heads + i % heads) * run_.page_size +
                                                     slot % run_.page_size));
    }
  }
  return declare(std::move(pages), std::move(slots));
}

}  // namespace millrace
