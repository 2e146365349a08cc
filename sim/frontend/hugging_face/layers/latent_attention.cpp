#include "sim/frontend/hugging_face/layers/latent_attention.hpp"

#include "sim/frontend/hugging_face/layers/attend.hpp"

namespace millrace {
namespace {

// The cache has one row for each token: its latent vector, and a rotated key that all heads share.
class LatentBuilder {
 public:
  LatentBuilder(Stack& stack, KvCache& cache, std::string name)
      : stack_(stack),
        builder_(stack.builder),
        model_(stack.model),
        cache_(cache),
        name_(std::move(name)),
        rank_(model_.latent->rank),
        plain_(model_.head_size - model_.rotated),
        key_matrices_(per_head(".k_up", plain_)),
        value_matrices_(per_head(".v_up", model_.latent->value_size)) {}

  View build(const View& x, const Steps& then) {
    builder_.begin_kind("attention_projections");
    const View queries = project_queries(x);
    const View latents = stack_.linear(name_ + ".kv_down", "latent_down", x, rank_ + model_.rotated,
                                       model_.qkv_bias);
    const View latent = latents.narrowed(1, 0, rank_);
    builder_.apply(name_ + ".kv_norm", "rms_norm",
                   {latent, builder_.weights(name_ + ".kv_norm.weight", {rank_})}, latent);
    const std::uint64_t size = model_.latent->value_size;
    const View mixed = builder_.temporary(name_, {stack_.step.rows(), model_.heads * size});
    for (const SequenceGroup& group : stack_.step.groups) {
      mix(group, queries, latents, stack_.heads_of(group, mixed, size));
    }
    builder_.begin_kind("attention_projections");
    return stack_.linear(name_ + ".out", "out", mixed, model_.hidden, model_.output_bias, then);
  }

 private:
  // These matrices are used in both directions, so their zero points cannot be packed along one.
  StoredMatrix per_head(const std::string& suffix, std::uint64_t outputs) {
    WeightFormat format = stack_.format_of("latent_up");
    format.input.reset();
    for (ScaleFormat& scales : format.scales) {
      if (info(scales.dtype).bits < 8) scales.dtype = DataType::u8;
    }
    return stack_.matrices.declare(name_ + suffix, {model_.heads, outputs, rank_}, format);
  }

  View project_queries(const View& x) {
    const std::uint64_t width = model_.heads * model_.head_size;
    const std::uint64_t rank = model_.latent->query_rank;
    if (rank == 0) return stack_.linear(name_ + ".q_proj", "query", x, width, false);
    const View latent = stack_.linear(name_ + ".q_down", "query_down", x, rank, model_.qkv_bias);
    return stack_.linear(name_ + ".q_up", "query_up", stack_.norm(name_ + ".q_norm", latent), width,
                         false);
  }

  // Returns [sequences, tokens, heads, size], with the end of each head rotated.
  View rotated(const std::string& name, const SequenceGroup& group, const View& rows,
               std::uint64_t size) {
    View all = stack_.heads_of(group, rows, size);
    const View end = all.narrowed(3, size - model_.rotated, model_.rotated);
    builder_.apply(name, "rope", {end, rotations_of(stack_, group)}, end);
    return all;
  }

  void mix(const SequenceGroup& group, const View& query_rows, const View& latent_rows,
           const View& result) {
    builder_.begin_kind("attention");
    const View queries = rotated(name_ + ".q_rope", group, query_rows, model_.head_size);
    const View fresh = rotated(name_ + ".k_rope", group, latent_rows, rank_ + model_.rotated);
    const KvEntries entries = cache_.append(name_ + ".kv", group, {Block::Kind::attention}, fresh);
    if (stack_.step.decodes) {
      attend_absorbed(group, swapped(queries), entries, swapped(result));
    } else {
      attend_expanded(group, queries, swapped(fresh), result);
    }
  }

  // With one token or one head, the order of the two makes no difference.
  View swapped(const View& view) {
    return builder_.reshape(view, permuted(view.shape(), {0, 2, 1, 3}));
  }

  // A prefill makes each head's keys and values, since many queries share them.
  void attend_expanded(const SequenceGroup& group, const View& queries, const View& latents,
                       const View& result) {
    const View latent = latents.narrowed(3, 0, rank_);
    const View keys = heads(group, ".k", model_.head_size);
    builder_.begin_kind("attention_projections");
    stack_.matrices.multiply(name_ + ".k_up", latent, key_matrices_, {},
                             keys.narrowed(3, 0, plain_));
    const View values = stack_.matrices.multiply(name_ + ".v_up", latent, value_matrices_, {},
                                                 heads(group, ".v", model_.latent->value_size));
    builder_.begin_kind("attention");
    builder_.apply(name_ + ".k", "broadcast", {latents.narrowed(3, rank_, model_.rotated)},
                   keys.narrowed(3, plain_, model_.rotated));
    attend(stack_, name_, queries, {keys}, {values}, result, {model_.masks_prompt});
  }

  // Decoding takes the queries into the latent space instead, so all heads read the cache as it is.
  void attend_absorbed(const SequenceGroup& group, const View& queries, const KvEntries& keys,
                       const View& result) {
    const View absorbed = heads(group, ".q", rank_ + model_.rotated);
    builder_.copy(name_ + ".q", queries.narrowed(3, plain_, model_.rotated),
                  absorbed.narrowed(3, rank_, model_.rotated));
    builder_.begin_kind("attention_projections");
    stack_.matrices.multiply_backwards(name_ + ".k_up", queries.narrowed(3, 0, plain_),
                                       key_matrices_, absorbed.narrowed(3, 0, rank_));
    builder_.begin_kind("attention");
    KvEntries values = keys;
    values.all.narrow(3, 0, rank_);
    const View mixed = heads(group, ".latent_mix", rank_);
    attend(stack_, name_, swapped(absorbed), keys, values, swapped(mixed));
    builder_.begin_kind("attention_projections");
    stack_.matrices.multiply(name_ + ".v_up", mixed, value_matrices_, {}, result);
  }

  View heads(const SequenceGroup& group, const char* suffix, std::uint64_t size) {
    return builder_.temporary(name_ + suffix, {group.count, model_.heads, group.tokens, size});
  }

  Stack& stack_;
  LayerBuilder& builder_;
  const Transformer& model_;
  KvCache& cache_;
  std::string name_;
  std::uint64_t rank_;
  std::uint64_t plain_;  // This many elements of a head are not rotated.
  StoredMatrix key_matrices_, value_matrices_;
};

}  // namespace

View add_latent_attention(Stack& stack, KvCache& cache, const std::string& name, const View& x,
                          const Steps& then) {
  return LatentBuilder(stack, cache, name).build(x, then);
}

}  // namespace millrace
