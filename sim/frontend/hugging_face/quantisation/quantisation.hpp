#pragma once

#include "models/core/data_type.hpp"
#include "sim/frontend/hugging_face/quantisation/modules.hpp"

namespace millrace {

// A group of this size spans its whole dimension.
inline constexpr std::uint64_t ungrouped = 1ULL << 62U;

// A tensor that goes with a matrix, with one element for each block of its weights.
struct ScaleFormat {
  std::string_view name;
  DataType dtype;
  std::uint64_t inputs = ungrouped;  // A block spans `inputs` x `outputs` weights.
  std::uint64_t outputs = 1;

  bool operator==(const ScaleFormat&) const = default;
};

// Says how the activations that a matrix multiplies are quantised.
struct InputFormat {
  DataType dtype;
  bool is_dynamic = false;          // Dynamic scales are computed at run time, for each token.
  std::uint64_t group = ungrouped;  // This many elements of a token share a dynamic scale.

  bool operator==(const InputFormat&) const = default;
};

struct WeightFormat {
  DataType dtype;
  std::vector<ScaleFormat> scales;
  std::optional<InputFormat> input;

  bool operator==(const WeightFormat&) const = default;
};

struct CacheFormat {
  enum class Scaling { tensor, head, channel };
  DataType dtype;
  Scaling scaling = Scaling::tensor;
};

// Describes how a checkpoint's weights and KV cache are quantised, whichever method made it.
struct Quantisation {
  struct Rule {
    ModuleTest applies;
    std::optional<WeightFormat> format;  // Without a format, the module is not quantised.
  };
  std::vector<Rule> rules;  // The first rule that applies wins.
  std::optional<CacheFormat> cache;

  std::optional<WeightFormat> format_of(const Module& module) const {
    for (const Rule& rule : rules) {
      if (rule.applies(module)) return rule.format;
    }
    return std::nullopt;
  }
};

}  // namespace millrace
