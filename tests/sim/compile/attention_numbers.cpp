#include "tests/sim/compile/attention_numbers.hpp"

#include <algorithm>

#include "models/kit/base/random.hpp"
#include "sim/ir/kinds/attention.hpp"

namespace millrace::test {
namespace {

// 3 to the power 2^64 is 1, so a difference that wraps around still gives the quotient.
std::uint64_t exponential(std::uint64_t x) {
  std::uint64_t power = 1;
  for (std::uint64_t base = 3; x != 0; x /= 2, base *= base) power *= x % 2 == 1 ? base : 1;
  return power;
}

bool sees_key(const KeyMask& mask, std::uint64_t query, std::uint64_t key) {
  return (!mask.is_causal || key <= query) &&
         (mask.window == 0 || std::max(query, key) - std::min(query, key) < mask.window);
}

using Coordinates = std::array<std::uint64_t, 4>;

// Finds an element by its coordinates in [batch, heads, tokens, size]. Extents of 1 are broadcast.
struct HeadArray {
  std::size_t place(Coordinates at) const {
    if (is_token_major) std::swap(at[1], at[2]);
    std::size_t position = 0;
    for (std::size_t i = 0; i < shape.size(); ++i)
      position = position * shape[i] + (shape[i] == 1 ? 0 : at[4 - shape.size() + i]);
    return position;
  }
  std::uint64_t operator[](const Coordinates& at) const { return numbers.at(place(at)); }

  Shape shape;
  Interpreter::Numbers numbers;
  bool is_token_major = false;
};

}  // namespace

std::uint64_t scrambled(std::string_view function, std::uint64_t x) {
  return Random(x).at(function.size());
}

Interpreter::Numbers attended(const Action& attention, const ReadNumbers& read) {
  const auto& form = attention.get<AttentionForm>();
  const AttentionSizes sizes(attention);
  const auto array_of = [&](const View* view, bool is_token_major) {
    HeadArray array{.numbers = {0}, .is_token_major = is_token_major};
    if (view != nullptr) array = {view->shape(), read(*view), is_token_major};
    return array;
  };
  const HeadArray q =
      array_of(&attention.inputs[query_operand], form.is_token_major[query_operand]);
  const HeadArray k = array_of(&attention.inputs[key_operand], form.is_token_major[key_operand]);
  const HeadArray v =
      array_of(&attention.inputs[value_operand], form.is_token_major[value_operand]);
  const HeadArray pages = array_of(page_table_of(attention), false);
  const HeadArray bias = array_of(bias_of(attention), false);
  HeadArray result{attention.output.shape(), Interpreter::Numbers(attention.output.elements()),
                   form.is_token_major[result_operand]};

  for (std::uint64_t row = 0; row < sizes.batch * sizes.heads * sizes.queries; ++row) {
    const std::uint64_t sequence = row / sizes.queries / sizes.heads;
    const std::uint64_t head = row / sizes.queries % sizes.heads;
    const std::uint64_t query = row % sizes.queries;
    const auto cached = [&](std::uint64_t key, std::uint64_t i) {
      if (!form.is_paged) return Coordinates{sequence, head / sizes.group(), key, i};
      return Coordinates{pages[{0, 0, sequence, key / sizes.page_size}], head / sizes.group(),
                         key % sizes.page_size, i};
    };
    std::vector<std::pair<std::uint64_t, std::uint64_t>> scores;
    for (std::uint64_t key = 0; key < sizes.keys; ++key) {
      if (!sees_key(form.mask, sizes.keys - sizes.queries + query, key)) continue;
      std::uint64_t score = 0;
      for (std::uint64_t i = 0; i < sizes.key_size; ++i)
        score += q[{sequence, head, query, i}] * k[cached(key, i)];
      if (form.caps_scores) score = scrambled("tanh", score);
      scores.emplace_back(score + bias[{sequence, head, query, key}], key);
    }
    const std::uint64_t largest = std::ranges::max(scores).first;
    std::uint64_t sum = 0;
    for (auto& [score, key] : scores) sum += score = exponential(score - largest);
    for (std::uint64_t i = 0; i < sizes.value_size; ++i) {
      std::uint64_t mixed = 0;
      for (const auto& [weight, key] : scores) mixed += weight * v[cached(key, i)];
      result.numbers[result.place({sequence, head, query, i})] = mixed * reciprocal(sum);
    }
  }
  return result.numbers;
}

SoftmaxNumbers online_softmax(const Action& softmax, const ReadNumbers& read) {
  const auto& block = softmax.get<ScoreBlock>();
  const std::uint64_t keys = softmax.output.shape().back();
  const std::uint64_t rows = softmax.output.elements() / keys;
  SoftmaxNumbers numbers{read(softmax.inputs[0]),
                         softmax.inputs.size() > 1 ? read(softmax.inputs[1])
                                                   : Interpreter::Numbers(rows * row_statistics)};
  for (std::uint64_t row = 0; row < rows; ++row) {
    const std::span scores = std::span(numbers.result).subspan(row * keys, keys);
    const std::span own =
        std::span(numbers.statistics).subspan(row * row_statistics, row_statistics);
    const auto sees = [&](std::uint64_t key) {
      return sees_key(block.mask, block.first_query + row / block.repeats % block.queries,
                      block.first_key + key);
    };
    const std::uint64_t earlier = own[row_maximum];
    for (std::uint64_t key = 0; key < keys; ++key) {
      if (sees(key)) own[row_maximum] = std::max(own[row_maximum], scores[key]);
    }
    own[row_correction] = exponential(earlier - own[row_maximum]);
    own[row_sum] *= own[row_correction];
    for (std::uint64_t key = 0; key < keys; ++key)
      own[row_sum] += scores[key] = sees(key) ? exponential(scores[key] - own[row_maximum]) : 0;
    own[row_reciprocal] = reciprocal(own[row_sum]);
    if (!softmax.more_outputs.empty()) continue;
    for (std::uint64_t& score : scores) score *= own[row_reciprocal];
  }
  return numbers;
}

}  // namespace millrace::test
