#pragma once

#include <functional>

#include "sim/io/json/node.hpp"

namespace millrace {

// The matrices of a transformer. Each layer has those up to `down`.
enum class Part { query, key, value, out, gate, up, down, words, positions, types, head, pooler };

// A matrix as a checkpoint names it, which is how a quantisation scheme refers to it.
struct Module {
  Part part;
  // There is one name for each prefix under which the text model may have been saved.
  std::vector<std::string> names;
  // vLLM uses these names where it fuses this matrix with others.
  std::vector<std::string> fused_names;

  bool is_in_layer() const { return part <= Part::down; }
  bool is_embedding() const { return part >= Part::words && part <= Part::types; }
};

// Says how a model type names its modules in transformers.
struct ModuleNaming {
  enum class Style { llama, phi3, gpt2, bert, distilbert };
  Style style = Style::llama;
  std::vector<std::string> prefixes{"model."};
  std::vector<std::string> heads{"lm_head"};

  Module module(Part part, std::uint64_t layer = 0) const;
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
