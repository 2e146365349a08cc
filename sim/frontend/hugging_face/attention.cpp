#include "sim/frontend/hugging_face/attention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "models/kit/base/random.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// Pages are gathered for as many heads at a time as fit in this size, so that they stay on chip.
constexpr Bytes largest_gather{2U << 20U};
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

Attention::Attention(LayerBuilder& builder, const Transformer& model, const Inference& run)
    : builder_(builder), model_(model), run_(run), group_(model.heads / model.kv_heads) {
  if (!model.is_rotary()) return;
  // The table has a cosine and a sine for each pair of elements.
  rotations_ =
      builder.declare("rotations", {run.new_tokens(), 1, 1, model.rotated}, run.dtype, Role::state);
}

View Attention::add(const std::string& name, const Heads& heads, std::uint64_t window) {
  name_ = name;
  window_ = window;
  const std::uint64_t tokens = run_.new_tokens();
  const std::uint64_t size = model_.head_size;

  Operands all;
  all.queries = heads_first(name + ".q", with_norm_and_rope(name + ".q", heads.queries));
  all.keys = append(name + ".k", with_norm_and_rope(name + ".k", heads.keys));
  all.values = append(name + ".v", heads.values);
  all.result = builder_.temporary(name + ".mix", all.queries.shape());
  if (run_.decodes && run_.page_size != 0) {
    attend_to_pages(all);
  } else {
    attend(all);
  }

  const Shape rows{run_.batch * tokens, model_.heads * size};
  if (tokens == 1 || model_.kv_heads == 1) return builder_.reshape(all.result, rows);
  const View by_token =
      builder_.reshape(all.result, {run_.batch, model_.kv_heads, tokens, group_ * size});
  return builder_.add(name + ".merge", {.kind = &ops::copy,
                                        .inputs = {by_token},
                                        .output = builder_.temporary(name + ".merge", rows),
                                        .attributes = Rearrangement{{0, 2, 1, 3}}});
}

View Attention::with_norm_and_rope(const std::string& name, View heads) {
  if (model_.norms_heads) {
    const View gain = builder_.weights(name + "_norm.weight", {model_.head_size});
    heads = builder_.apply(name + "_norm", "rms_norm", {heads, gain});
  }
  if (model_.rotated == model_.head_size) {
    return builder_.apply(name + "_rope", "rope", {heads, rotations_});
  }
  if (model_.is_rotary()) {
    // The rest of each head stays where it is.
    const View part = heads.narrowed(4, 0, model_.rotated);
    builder_.apply(name + "_rope", "rope", {part, rotations_}, part);
  }
  return heads;
}

// Turns [batch, tokens, kv_heads, n, head size] into [batch, kv_heads, tokens x n, head size].
View Attention::heads_first(const std::string& name, const View& heads, const View& to) {
  const Shape from = heads.shape();
  const Shape shape{from[0], from[2], from[1] * from[3], from[4]};
  const bool keeps_order = from[1] == 1 || from[2] == 1;
  if (!to && keeps_order && heads.is_contiguous()) return builder_.reshape(heads, shape);
  return builder_.add(
      name, {.kind = &ops::copy,
             .inputs = {heads},
             .output = to ? to : builder_.declare(name, shape, heads.dtype(), Role::temporary),
             .attributes = Rearrangement{keeps_order ? Shape{} : Shape{0, 2, 1, 3, 4}}});
}

// Returns all the keys or values to attend to; when decoding from pages, their pool.
View Attention::append(const std::string& name, const View& fresh) {
  if (!model_.has_cache) return heads_first(name, fresh);
  const View stored = as_cached(name, fresh);
  return run_.page_size == 0 ? append_contiguous(name, stored) : append_to_pages(name, stored);
}

View Attention::as_cached(const std::string& name, const View& fresh) {
  const std::optional<CacheFormat>& format = run_.quantisation.cache;
  if (!format) return builder_.cast(name + "_cast", fresh, run_.kv_dtype);
  const Shape shape{format->scaling == CacheFormat::Scaling::tensor ? 1 : model_.kv_heads, 1,
                    format->scaling == CacheFormat::Scaling::channel ? model_.head_size : 1};
  const View scales = builder_.declare(name + "_scale", shape, DataType::f32, Role::weights);
  return builder_.apply(
      name + "_cast", "requantize", {fresh, scales},
      builder_.declare(name + "_cast", fresh.shape(), run_.kv_dtype, Role::temporary));
}

View Attention::append_contiguous(const std::string& name, const View& stored) {
  View cache =
      builder_.declare(name + "_cache", {run_.batch, model_.kv_heads, length(), model_.head_size},
                       run_.kv_dtype, Role::state);
  heads_first(name + "_append", stored, cache.narrowed(2, first_new_slot(), run_.new_tokens()));
  return cache;
}

View Attention::append_to_pages(const std::string& name, const View& stored) {
  const PageTable& table = page_table();
  const std::uint64_t pages = table.pages.elements();
  const View pool = builder_.declare(name + "_cache", {pages * run_.page_size, model_.head_size},
                                     run_.kv_dtype, Role::state);
  builder_.add(name + "_append",
               {.kind = &ops::scatter, .inputs = {stored, table.slots}, .output = pool});
  return run_.decodes ? builder_.reshape(pool, {pages, run_.page_size, model_.head_size})
                      : heads_first(name, stored);
}

// A block of queries meets only the keys that one of them may see.
void Attention::attend(const Operands& all) {
  const std::uint64_t tokens = run_.new_tokens();
  for (std::uint64_t begin = 0; begin < tokens; begin += run_.query_block) {
    const std::uint64_t end = std::min(tokens, begin + run_.query_block);
    const std::uint64_t first = run_.decodes ? 0 : begin - std::min(begin, window_ - 1);
    const std::uint64_t last = model_.masks_prompt ? end : std::min(tokens, end + window_ - 1);
    const std::uint64_t keys = run_.decodes ? length() : last - first;
    const auto block = [&](const View& view) {
      return view.narrowed(2, begin * group_, (end - begin) * group_);
    };
    Shape shape = block(all.queries).shape();
    shape.back() = keys;
    const View scores = builder_.add(
        name_ + ".scores", {.kind = &ops::matmul,
                            .inputs = {block(all.queries), all.keys.narrowed(2, first, keys)},
                            .output = builder_.temporary(name_ + ".scores", shape),
                            .attributes = MatmulForm{.transposes_b = true}});
    const View probabilities = builder_.apply(name_ + ".softmax", "softmax", {scores});
    builder_.add(name_ + ".mix", {.kind = &ops::matmul,
                                  .inputs = {probabilities, all.values.narrowed(2, first, keys)},
                                  .output = block(all.result)});
  }
}

void Attention::attend_to_pages(const Operands& all) {
  const View& pages = page_table().pages;
  const std::uint64_t rows = pages.shape().back() * run_.page_size;
  const Bytes each_head = dense_size({rows, model_.head_size}, run_.kv_dtype);
  const std::uint64_t most = std::max<std::uint64_t>(1, largest_gather.count() / each_head.count());
  for (std::uint64_t sequence = 0; sequence < run_.batch; ++sequence) {
    for (std::uint64_t head = 0; head < model_.kv_heads; head += most) {
      const std::uint64_t heads = std::min(most, model_.kv_heads - head);
      const auto part = [&](const View& view) {
        return view.narrowed(0, sequence, 1).narrowed(1, head, heads);
      };
      const auto gathered = [&](const char* suffix, const View& pool) {
        return builder_.reshape(builder_.gather(name_ + suffix, pool, part(pages)),
                                {1, heads, rows, model_.head_size});
      };
      attend({part(all.queries), gathered(".k_gather", all.keys), gathered(".v_gather", all.values),
              part(all.result)});
    }
  }
}

std::uint64_t Attention::length() const {
  return run_.decodes ? std::min(run_.context, window_) : run_.context;
}

std::uint64_t Attention::first_new_slot() const {
  return (run_.context - run_.new_tokens()) % length();
}

const Attention::PageTable& Attention::page_table() {
  PageTable& table = page_tables_[length()];
  if (table.pages) return table;
  const std::uint64_t heads = model_.kv_heads;
  const std::uint64_t each = ceil_div(length(), run_.page_size);
  const std::uint64_t tokens = run_.new_tokens();
  if (run_.batch * std::max(each, tokens) > most_page_indices / heads ||
      run_.batch * heads * each * run_.page_size > largest_index(DataType::i32)) {
    throw InputError(builder_.where(),
                     fmt::format("a paged cache may have {} indices and 2^31 rows in a layer; "
                                 "lower 'batch' or 'context'",
                                 most_page_indices));
  }
  const std::vector<std::uint64_t> order = shuffled(run_.batch * each);
  Values pages;
  Values slots;
  for (std::uint64_t sequence = 0; sequence < run_.batch; ++sequence) {
    const auto page_of = [&](std::uint64_t page, std::uint64_t head) {
      return order[sequence * each + page] * heads + head;
    };
    for (std::uint64_t i = 0; i < heads * each; ++i) {
      pages.list.push_back(static_cast<std::int64_t>(page_of(i % each, i / each)));
    }
    for (std::uint64_t i = 0; i < tokens * heads; ++i) {
      const std::uint64_t slot = first_new_slot() + i / heads;
      slots.list.push_back(static_cast<std::int64_t>(
          page_of(slot / run_.page_size, i % heads) * run_.page_size + slot % run_.page_size));
    }
  }
  table = {builder_.indices("pages", {run_.batch, heads, each}, Role::state, std::move(pages)),
           builder_.indices("slots", {run_.batch, tokens, heads}, Role::state, std::move(slots))};
  return table;
}

}  // namespace millrace
