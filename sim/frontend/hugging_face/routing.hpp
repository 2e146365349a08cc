#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "sim/frontend/hugging_face/transformer.hpp"

namespace millrace {

// Says which experts each token goes to.
class Routing {
 public:
  Routing() = default;
  // The expert of rank r in a layer is drawn with a weight of r^-skew.
  Routing(const ExpertsShape& experts, double skew, std::uint64_t seed);
  // Reads a list of tokens, each a list of layers, each a list of experts. The run has so many
  // layers with experts.
  Routing(const ExpertsShape& experts, const std::filesystem::path& file, std::uint64_t layers);

  // Returns the experts of `count` tokens, one token after another. Tokens are numbered through the
  // whole run, and `layer` counts only the layers with experts.
  std::vector<std::uint32_t> choose(std::uint64_t layer, std::uint64_t first,
                                    std::uint64_t count) const;

 private:
  std::uint64_t experts_ = 0;
  std::uint64_t chosen_ = 0;
  double skew_ = 0;
  std::uint64_t seed_ = 0;
  std::vector<std::vector<std::uint32_t>> recorded_;  // It has the tokens' experts, by layer.
};

}  // namespace millrace
