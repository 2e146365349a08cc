#pragma once

#include <set>

#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// An expression to look for in a graph.
struct Pattern {
  enum class Kind {
    node,      // It matches a node of type `name`; Add and Mul match in either order.
    any_of,    // It matches if one of `parts` does.
    variable,  // It matches any value, and the same one wherever `name` recurs.
    constant,  // It matches like a variable, but only a constant.
    scalar,    // It matches a constant of one element, equal to `number` if that is given.
  };
  Kind kind;
  std::string name;
  std::vector<Pattern> parts;
  std::optional<double> number;
};

struct Match {
  // The keys name the pattern's variables and constants.
  std::map<std::string, std::string> values;
  std::set<const GraphNode*> nodes;
};

// Finds a match of `pattern` that computes `value`, and whose intermediates no other node reads.
std::optional<Match> find_match(const Pattern& pattern, const std::string& value,
                                const UseDef& use_def, const ValueMap& values);

}  // namespace millrace::onnx
