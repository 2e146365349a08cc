#pragma once

#include <functional>
#include <map>

#include "sim/io/json/node.hpp"

namespace millrace {

// What a matrix is for. No scheme quantises a router, and `other` stands for a pooler and the like.
enum class Part { layer, router, embedding, head, other };

// A matrix as a checkpoint names it, which is how a quantisation scheme refers to it.
struct Module {
  Part part;
  // There is one name for each prefix under which the text model may have been saved.
  std::vector<std::string> names;
  // vLLM uses these names where it fuses this matrix with others.
  std::vector<std::string> fused_names;

  bool is_in_layer() const { return part == Part::layer; }
  bool is_embedding() const { return part == Part::embedding; }
};

// Says how a model type names its modules in transformers.
struct ModuleNaming {
  std::vector<std::string> prefixes;
  std::vector<std::string> head_prefixes{""};
  std::map<std::string, std::string, std::less<>> names;  // These are a family's `names`.

  // A matrix that the family does not name goes by `matrix`.
  Module module(std::string_view matrix, std::uint64_t layer = 0) const;
};

using ModuleTest = std::function<bool(const Module&)>;

// Says what a plain name in a scheme's list must match. Each loader has its own rule.
enum class NameMatch {
  whole,     // It matches the module's whole name.
  parts,     // It matches any run of the name's dotted parts.
  anywhere,  // It matches any substring.
};

// Matches a Python regular expression from the start of a name. Errors are reported at `node`.
ModuleTest regex_test(const Node& node, const std::string& pattern);
// Matches an entry of a list: a plain name, a name with wildcards, or a regular expression.
ModuleTest name_test(const Node& node, const std::string& entry, NameMatch match);

}  // namespace millrace
