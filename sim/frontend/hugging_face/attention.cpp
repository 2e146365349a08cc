#include "sim/frontend/hugging_face/attention.hpp"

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

Attention::Attention(LayerBuilder& builder, const Transformer& model, const Inference& run)
    : builder_(builder), model_(model), run_(run) {
  if (!model.is_rotary()) return;
  // The table has a cosine and a sine for each pair of elements.
  rotations_ =
      builder.declare("rotations", {run.new_tokens(), 1, model.rotated}, run.dtype, Role::state);
}

View Attention::add(const std::string& name, const Heads& heads, std::uint64_t window) {
  window_ = window;
  const std::uint64_t tokens = run_.new_tokens();
  AttentionForm form{.is_token_major = {true, !model_.has_cache, !model_.has_cache, true}};
  // In decoding the cache holds just the keys that the new token sees.
  if (!run_.decodes) form.mask = {model_.masks_prompt, window < tokens ? window : 0};
  std::vector<View> inputs{with_norm_and_rope(name + ".q", heads.queries),
                           append(name + ".k", with_norm_and_rope(name + ".k", heads.keys)),
                           append(name + ".v", heads.values)};
  if (run_.page_size != 0) {
    inputs.push_back(page_table().pages);
    form.is_paged = true;
    form.context = length();
  }
  const View result = builder_.add(name, {.kind = &ops::attention,
                                          .inputs = std::move(inputs),
                                          .output = builder_.temporary(name, heads.queries.shape()),
                                          .attributes = form});
  return builder_.reshape(result, {run_.batch * tokens, model_.heads * model_.head_size});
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
    const View part = heads.narrowed(3, 0, model_.rotated);
    builder_.apply(name + "_rope", "rope", {part, rotations_}, part);
  }
  return heads;
}

// Returns all the keys or values to attend to, or the pool of their pages.
View Attention::append(const std::string& name, const View& fresh) {
  if (!model_.has_cache) return fresh;
  const View stored = as_cached(name, fresh);
  return run_.page_size == 0 ? append_contiguous(name, stored) : append_to_pages(name, stored);
}

View Attention::as_cached(const std::string& name, const View& fresh) {
  const std::optional<CacheFormat>& format = run_.quantisation.cache;
  if (!format) return builder_.cast(name + "_cast", fresh, run_.kv_dtype);
  const Shape shape{format->scaling == CacheFormat::Scaling::tensor ? 1 : model_.kv_heads,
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
  const bool keeps_order = run_.new_tokens() == 1 || model_.kv_heads == 1;
  builder_.add(name + "_append",
               {.kind = &ops::copy,
                .inputs = {stored},
                .output = cache.narrowed(2, first_new_slot(), run_.new_tokens()),
                .attributes = Rearrangement{keeps_order ? Shape{} : Shape{0, 2, 1, 3}}});
  return cache;
}

View Attention::append_to_pages(const std::string& name, const View& stored) {
  const PageTable& table = page_table();
  const std::uint64_t pages = table.pages.elements();
  const View pool = builder_.declare(name + "_cache",
                                     {pages * model_.kv_heads * run_.page_size, model_.head_size},
                                     run_.kv_dtype, Role::state);
  builder_.add(name + "_append",
               {.kind = &ops::scatter, .inputs = {stored, table.slots}, .output = pool});
  return builder_.reshape(pool, {pages, model_.kv_heads, run_.page_size, model_.head_size});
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
  Values pages{.list = {order.begin(), order.end()}};
  Values slots;
  for (std::uint64_t sequence = 0; sequence < run_.batch; ++sequence) {
    for (std::uint64_t i = 0; i < tokens * heads; ++i) {
      const std::uint64_t slot = first_new_slot() + i / heads;
      const std::uint64_t page = order[sequence * each + slot / run_.page_size];
      slots.list.push_back(static_cast<std::int64_t>((page * heads + i % heads) * run_.page_size +
                                                     slot % run_.page_size));
    }
  }
  table = {builder_.indices("pages", {run_.batch, each}, Role::state, std::move(pages)),
           builder_.indices("slots", {run_.batch, tokens, heads}, Role::state, std::move(slots))};
  return table;
}

}  // namespace millrace
