#include "sim/frontend/hugging_face/routing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/kit/base/random.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

// Moves `count` of the items, drawn evenly, to the front.
void draw_to_front(std::vector<std::uint32_t>& items, std::uint64_t count, Random& random) {
  for (std::uint64_t i = 0; i < count; ++i) {
    std::swap(items[i], items[i + random.below(items.size() - i)]);
  }
}

// Draws one of the items that still have a weight, and takes its weight away.
std::size_t draw_by_weight(std::vector<double>& weights, Random& random) {
  double rest = random.fraction() * std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t drawn = 0;
  for (std::size_t i = 0; i < weights.size() && rest >= 0; ++i) {
    if (weights[i] > 0) drawn = i;
    rest -= weights[i];
  }
  weights[drawn] = 0;
  return drawn;
}

}  // namespace

Routing::Routing(const ExpertsShape& experts, double skew, std::uint64_t seed)
    : experts_(experts.count), chosen_(experts.chosen), skew_(skew), seed_(seed) {}

Routing::Routing(const ExpertsShape& experts, const std::filesystem::path& file,
                 std::uint64_t layers)
    : experts_(experts.count), chosen_(experts.chosen), recorded_(layers) {
  const Node tokens = read_document(file);
  if (!tokens.is_list() || tokens.size() == 0) {
    tokens.expected("a list of tokens, each a list of layers, each a list of experts");
  }
  for (const Node& token : tokens.items()) {
    if (token.size() < layers) {
      token.expected(fmt::format("a list for each of the {} layers with experts", layers));
    }
    for (std::uint64_t layer = 0; layer < layers; ++layer) {
      const Node list = token.item(layer);
      if (list.size() != chosen_) list.expected(fmt::format("{} experts", chosen_));
      std::vector<std::uint32_t>& all = recorded_[layer];
      const std::ptrdiff_t first = std::ssize(all);
      for (const Node& item : list.items()) {
        const auto expert =
            static_cast<std::uint32_t>(whole_number(item, item.number(), 0, experts_ - 1));
        if (std::count(all.begin() + first, all.end(), expert) != 0) {
          item.fail("the token already goes to this expert");
        }
        all.push_back(expert);
      }
    }
  }
}

std::vector<std::uint32_t> Routing::choose(std::uint64_t layer, std::uint64_t first,
                                           std::uint64_t count) const {
  std::vector<std::uint32_t> choices;
  if (!recorded_.empty()) {
    const std::vector<std::uint32_t>& all = recorded_[layer];
    for (std::uint64_t i = first * chosen_; i < (first + count) * chosen_; ++i) {
      choices.push_back(all[i % all.size()]);
    }
    return choices;
  }

  // Each layer has its own favourites, and keeps them from step to step.
  const Random of_layer(Random(seed_).at(layer));
  Random random(of_layer.at(0));
  std::vector<std::uint32_t> by_rank(experts_);
  std::iota(by_rank.begin(), by_rank.end(), 0);
  draw_to_front(by_rank, experts_, random);
  std::vector<double> weights;
  for (std::uint64_t rank = 1; rank <= experts_; ++rank) {
    weights.push_back(std::pow(static_cast<double>(rank), -skew_));
  }

  random = Random(of_layer.at(first + 1));
  for (std::uint64_t token = 0; token < count; ++token) {
    if (skew_ == 0) {
      draw_to_front(by_rank, chosen_, random);
      std::copy_n(by_rank.begin(), chosen_, std::back_inserter(choices));
      continue;
    }
    std::vector<double> left = weights;
    for (std::uint64_t i = 0; i < chosen_; ++i) {
      choices.push_back(by_rank[draw_by_weight(left, random)]);
    }
  }
  return choices;
}

}  // namespace millrace
