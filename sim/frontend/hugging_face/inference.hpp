#pragma once

#include <filesystem>

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/hugging_face/model_split.hpp"
#include "sim/frontend/hugging_face/quantisation/quantisation.hpp"
#include "sim/frontend/hugging_face/routing.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"

namespace millrace {

// The inference to simulate, as the workload's parameters describe it.
struct Inference {
  bool is_request = false;  // The user gave `output_tokens`.
  bool decodes = false;     // Otherwise its first step is a prefill.
  // This gives the number of sequences of each length. The first step's tokens count in a length.
  std::map<std::uint64_t, std::uint64_t> lengths;
  std::uint64_t source = 0;         // An encoder takes this many tokens of each sequence.
  std::uint64_t output_tokens = 1;  // Each step gives one, and each after the first decodes.
  std::uint64_t iterations = 1;
  std::uint64_t layers = 0;
  std::uint64_t page_size = 0;  // 0 means a contiguous cache.
  Routing routing;
  ModelSplit split;

  DataType dtype{};
  DataType kv_dtype{};
  DataType state_dtype{};
  // These two are set only where a parameter overrides the checkpoint.
  std::optional<WeightFormat> weight_format;
  std::optional<WeightFormat> embedding_format;
  Quantisation quantisation;
  bool has_quantised_layers = false;

  std::uint64_t batch() const;
  // Returns the module's format in the checkpoint, with the types that parameters override.
  WeightFormat format_of(const Module& module) const;
};

// Reads the parameters, and records their values in `info`. `config` was read from `file`.
Inference read_inference(const std::filesystem::path& file, const Node& config,
                         const Transformer& model, GivenParams& given, WorkloadInfo& info);

}  // namespace millrace
