#pragma once

#include "models/core/data_type.hpp"
#include "sim/frontend/hugging_face/modules.hpp"

namespace millrace {

// The size of a group that spans its whole dimension.
inline constexpr std::uint64_t ungrouped = 1ULL << 62U;

// A tensor that goes with a matrix, with one element for each block of its weights.
struct ScaleFormat {
  std::string_view name;
  DataType dtype;
  std::uint64_t inputs = ungrouped;  // of a block
  std::uint64_t outputs = 1;

  bool operator==(const ScaleFormat&) const = default;
};

// How the activations are quantised that a matrix is multiplied with.
struct InputFormat {
  DataType dtype;
  bool is_dynamic = false;          // its scales are found as it runs, for each token
  std::uint64_t group = ungrouped;  // the elements of a token that share such a scale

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

// What a checkpoint says of its weights and its KV cache, whichever method made it.
struct Quantisation {
  struct Rule {
    ModuleTest applies;
    std::optional<WeightFormat> format;  // nothing leaves the module as it is
  };
  std::vector<Rule> rules;  // the first that applies wins
  std::optional<CacheFormat> cache;

  std::optional<WeightFormat> format_of(const Module& module) const {
    for (const Rule& rule : rules) {
      if (rule.applies(module)) return rule.format;
    }
    return std::nullopt;
  }
};

}  // namespace millrace
