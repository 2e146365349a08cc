#pragma once

#include <set>

#include "sim/frontend/onnx/graph/graph.hpp"
#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// An expression to look for in a graph.
struct Pattern {
  enum class Kind {
    node,      // of type `name`; Add and Mul take their operands in either order
    any_of,    // its parts
    variable,  // any value, and the same one wherever `name` comes again
    constant,  // as that, but known before the run
    scalar,    // a constant of one element, which is `number` if that is given
  };
  Kind kind;
  std::string name;
  std::vector<Pattern> parts;
  std::optional<double> number;
};

struct Match {
  std::map<std::string, std::string> values;  // by the names of the variables and constants
  std::set<const GraphNode*> nodes;
};

// A way in which `pattern` computes `value`, and in which nothing else reads what is in between.
std::optional<Match> find_match(const Pattern& pattern, const std::string& value,
                                const Links& links, const ValueMap& values);

}  // namespace millrace::onnx
