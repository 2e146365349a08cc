#pragma once

#include <array>
#include <memory>

#include "sim/frontend/hugging_face/quantisation/modules.hpp"
#include "sim/ir/tensor.hpp"

namespace millrace {

// A part of a layer that has a norm and a residual sum of its own.
struct Block {
  enum class Kind { attention, cross_attention, recurrence, mlp, experts };

  Kind kind;
  // A token attends to at most this many tokens: the last ones, or those of its own chunk.
  std::uint64_t window = max_elements;
  bool is_chunked = false;
  bool is_positional = true;  // Its heads are rotated and normalised, if the model does either.
};

// Multi-head latent attention caches one short vector for each token, from which all heads' keys
// and values follow.
struct LatentShape {
  std::uint64_t rank = 0;
  std::uint64_t query_rank = 0;  // 0 means that one product gives the queries.
  std::uint64_t value_size = 0;
};

struct ExpertsShape {
  std::uint64_t count = 0;
  std::uint64_t chosen = 0;  // Each token goes to this many.
  std::uint64_t inner = 0;
  std::uint64_t width = 0;         // The experts' input has this width, and is projected to it.
  std::uint64_t shared_inner = 0;  // All tokens also pass an MLP of this width.
  bool gates_shared = false;
  bool has_router_bias = false;
  std::string scores;  // This vector function turns the router's logits into scores.
};

// A state-space or linear-attention layer keeps a matrix of `key_size` x `value_size` for each
// head.
struct RecurrenceShape {
  bool has_delta_rule = false;  // A token replaces what the state holds for its key.
  std::uint64_t heads = 0;
  std::uint64_t groups = 0;  // The heads of a group share their queries and keys.
  std::uint64_t key_size = 0;
  std::uint64_t value_size = 0;
  std::uint64_t taps = 0;   // A causal convolution of this length comes first.
  std::uint64_t chunk = 0;  // A prefill takes this many tokens at a time.
  bool has_tap_bias = false;
  bool has_bias = false;
  std::optional<DataType> state_dtype;
};

// A stack of layers with what comes before and after them, whichever family described it.
struct Transformer {
  enum class Input { tokens, image, sound };
  enum class Positions { rotary, learned, relative, alibi, none };
  enum class NormPlace { before, after, around };
  enum class HeadGains { shared, own, none };
  enum class Head { language_model, none, projection, sequence_labels, token_labels };

  std::vector<std::vector<Block>> layers;
  std::uint64_t hidden = 0;
  std::uint64_t inner = 0;  // This is the width of the MLP.
  // This stack runs first. The layers attend to its result, or else both results are compared.
  std::shared_ptr<const Transformer> encoder;

  Input input = Input::tokens;
  std::uint64_t vocabulary = 0;
  std::uint64_t embedding_width = 0;
  std::uint64_t token_types = 0;
  std::uint64_t channels = 0;
  std::array<std::uint64_t, 2> image{}, patch{};
  bool patch_bias = false;

  Positions position_kind = Positions::rotary;
  std::uint64_t positions = 0;
  std::uint64_t first_position = 0;  // This is position 0's row in a learned table.
  std::uint64_t buckets = 0;

  std::string norm;
  NormPlace norm_place = NormPlace::before;
  bool norms_have_weights = true;
  bool has_embedding_norm = false;
  bool has_final_norm = true;
  bool is_parallel = false;  // All blocks of a layer read its input.
  bool shares_norm = false;

  bool has_cache = true;     // A model without a cache cannot decode.
  bool masks_prompt = true;  // Without the causal mask, a prompt's tokens attend both ways.
  std::uint64_t heads = 0;
  std::uint64_t kv_heads = 0;
  std::uint64_t head_size = 0;
  std::uint64_t rotated = 0;  // RoPE rotates this many elements of a head.
  bool norms_heads = false;
  HeadGains head_gains = HeadGains::shared;
  bool gates_attention = false;
  bool has_sinks = false;
  bool caps_scores = false;
  bool qkv_bias = true;
  bool key_bias = true;
  bool output_bias = true;
  std::optional<LatentShape> latent;

  std::vector<std::string_view> activation;  // These vector functions are applied in turn.
  bool is_gated = false;
  bool clamps_mlp = false;
  bool mlp_bias = true;
  ExpertsShape experts;
  RecurrenceShape recurrence;

  Head head = Head::language_model;
  std::uint64_t head_width = 0;  // This counts the labels, or the pooler's or projection's outputs.
  bool has_pooler = false;
  bool caps_logits = false;
  bool ties_embeddings = true;
  ModuleNaming naming;

  bool has(Block::Kind kind) const;
  bool generates() const { return has_cache && head == Head::language_model; }
  // An image or a sound always makes `positions` tokens.
  bool has_fixed_length() const { return input != Input::tokens; }
};

Transformer read_transformer(const Node& config, std::vector<std::string>& warnings);

}  // namespace millrace
