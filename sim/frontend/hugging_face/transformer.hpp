#pragma once

#include <filesystem>

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/hugging_face/quantisation.hpp"

namespace millrace {

// An architecture, whichever family's config described it.
struct Transformer {
  // What follows the last layer of a model that is no encoder.
  enum class Head { language_model, none, sequence_labels, token_labels };

  // An encoder normalises after each residual sum.
  bool is_encoder = false;
  bool has_cache = true;     // without one it cannot decode
  bool masks_prompt = true;  // or else a prompt's tokens attend both ways
  Head head = Head::language_model;
  std::uint64_t labels = 0;
  std::uint64_t layers = 0;
  std::uint64_t hidden = 0;
  std::uint64_t inner = 0;  // the width of the MLP
  std::uint64_t heads = 0;
  std::uint64_t kv_heads = 0;
  std::uint64_t head_size = 0;
  std::uint64_t rotated = 0;  // of a head's elements; 0 if positions are learned
  std::uint64_t vocabulary = 0;
  std::uint64_t positions = 0;
  std::uint64_t first_position = 0;  // its row in a learned table
  std::uint64_t token_types = 0;
  std::vector<std::uint64_t> windows;  // for each layer: the most tokens that one attends to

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

// What to run on it. The names are those of the parameters.
struct Inference {
  bool decodes = false;
  std::uint64_t batch = 1;
  std::uint64_t context = 0;
  std::uint64_t layers = 0;
  std::uint64_t query_block = 0;
  std::uint64_t page_size = 0;  // 0 for a contiguous cache
  DataType dtype{};
  DataType kv_dtype{};
  // These two only where they are given.
  std::optional<DataType> weight_dtype;
  std::optional<DataType> embedding_dtype;
  Quantisation quantisation;
  bool has_quantised_layers = false;

  // Of each sequence, in this step.
  std::uint64_t new_tokens() const { return decodes ? 1 : context; }
  // As the checkpoint has it, but for the types that are given.
  WeightFormat format_of(const Module& module) const;
};

Transformer read_transformer(const Node& config, std::vector<std::string>& warnings);

// Also records the parameters in `info`. `config` was read from `file`.
Inference read_inference(const std::filesystem::path& file, const Node& config,
                         const Transformer& model, GivenParams& given, WorkloadInfo& info);

}  // namespace millrace
