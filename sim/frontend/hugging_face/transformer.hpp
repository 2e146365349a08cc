#pragma once

#include <filesystem>

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/hugging_face/quantisation.hpp"

namespace millrace {

// An architecture, whichever family's config described it.
struct Transformer {
  // The head is what follows the last layer of a decoder.
  enum class Head { language_model, none, sequence_labels, token_labels };

  // An encoder normalises after each residual sum.
  bool is_encoder = false;
  bool has_cache = true;     // A model without a KV cache cannot decode.
  bool masks_prompt = true;  // Without the causal mask, a prompt's tokens attend both ways.
  Head head = Head::language_model;
  std::uint64_t labels = 0;
  std::uint64_t layers = 0;
  std::uint64_t hidden = 0;
  std::uint64_t inner = 0;  // This is the width of the MLP.
  std::uint64_t heads = 0;
  std::uint64_t kv_heads = 0;
  std::uint64_t head_size = 0;
  // RoPE rotates this many elements of a head; 0 if positions are learned.
  std::uint64_t rotated = 0;
  std::uint64_t vocabulary = 0;
  std::uint64_t positions = 0;
  std::uint64_t first_position = 0;  // This is position 0's row in a learned table.
  std::uint64_t token_types = 0;
  std::vector<std::uint64_t> windows;  // A token attends to at most this many tokens, by layer.

  std::string_view norm = "layer_norm";
  std::string_view activation;
  bool is_gated = false;
  bool norms_heads = false;
  bool qkv_bias = true;
  bool output_bias = true;
  bool mlp_bias = true;
  bool ties_embeddings = true;
  bool has_pooler = false;
  ModuleNaming naming;

  bool is_rotary() const { return rotated != 0; }
};

// The step of inference to simulate, as the workload's parameters describe it.
struct Inference {
  bool decodes = false;
  std::uint64_t batch = 1;
  std::uint64_t context = 0;
  std::uint64_t layers = 0;
  std::uint64_t page_size = 0;  // 0 means a contiguous cache.
  DataType dtype{};
  DataType kv_dtype{};
  // These two types are set only where a parameter overrides the checkpoint.
  std::optional<DataType> weight_dtype;
  std::optional<DataType> embedding_dtype;
  Quantisation quantisation;
  bool has_quantised_layers = false;

  // Returns how many tokens of each sequence this step processes.
  std::uint64_t new_tokens() const { return decodes ? 1 : context; }
  // Returns the module's format in the checkpoint, with the types that parameters override.
  WeightFormat format_of(const Module& module) const;
};

Transformer read_transformer(const Node& config, std::vector<std::string>& warnings);

// Reads the parameters, and records their values in `info`. `config` was read from `file`.
Inference read_inference(const std::filesystem::path& file, const Node& config,
                         const Transformer& model, GivenParams& given, WorkloadInfo& info);

}  // namespace millrace
