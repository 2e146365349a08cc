#include "sim/frontend/onnx/graph/pattern.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace millrace::onnx {
namespace {

using Matches = std::vector<Match>;

struct Matcher {
  const UseDef& use_def;
  const ValueMap& values;

  // Returns every way to extend `match` so that `pattern` matches the value `name`.
  Matches extend(Match match, const Pattern& pattern, const std::string& name) const {
    const auto found = values.find(name);
    if (found == values.end()) return {};
    const Value& value = found->second;
    switch (pattern.kind) {
      case Pattern::Kind::node:
        return value.is_constant() ? Matches{}
                                   : extend_by_node(match, pattern, use_def.writer(name));
      case Pattern::Kind::any_of: {
        Matches all;
        for (const Pattern& choice : pattern.parts) {
          std::ranges::move(extend(match, choice, name), std::back_inserter(all));
        }
        return all;
      }
      case Pattern::Kind::scalar:
        return is_scalar(value, pattern.number) ? Matches{match} : Matches{};
      default:
        if (pattern.kind == Pattern::Kind::constant && !value.is_constant()) return {};
        if (match.values.try_emplace(pattern.name, name).first->second != name) return {};
        return {match};
    }
  }

  static bool is_scalar(const Value& value, std::optional<double> number) {
    constexpr double tolerance = 0.01;  // This allows for the rounding of 16-bit floats.
    return value.is_constant() && value.count() == 1 &&
           (!number || (value.numbers && std::abs(value.numbers->at(0) / *number - 1) < tolerance));
  }

  Matches extend_by_node(Match match, const Pattern& pattern, const GraphNode* node) const {
    if (!node || node->type != pattern.name) return {};
    match.nodes.insert(node);
    const bool commutes = node->type == "Add" || node->type == "Mul";
    Matches all;
    for (std::size_t swap = 0; swap < (commutes ? 2U : 1U); ++swap) {
      Matches open{match};
      for (std::size_t i = 0; i < pattern.parts.size(); ++i) {
        for (const Match& each : std::exchange(open, {})) {
          std::ranges::move(extend(each, pattern.parts[i], node->input(i ^ swap)),
                            std::back_inserter(open));
        }
      }
      std::ranges::move(open, std::back_inserter(all));
    }
    return all;
  }
};

}  // namespace

std::optional<Match> find_match(const Pattern& pattern, const std::string& value,
                                const UseDef& use_def, const ValueMap& values) {
  for (const Match& match : Matcher{use_def, values}.extend({}, pattern, value)) {
    const auto is_inside = [&](const GraphNode* node) { return match.nodes.contains(node); };
    const auto is_private = [&](const GraphNode* node) {
      return node->outputs[0] == value ||
             std::ranges::all_of(use_def.readers(node->outputs[0]), is_inside);
    };
    if (std::ranges::all_of(match.nodes, is_private)) return match;
  }
  return std::nullopt;
}

}  // namespace millrace::onnx
