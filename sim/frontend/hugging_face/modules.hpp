#pragma once

#include <functional>

#include "sim/io/json/node.hpp"

namespace millrace {

// The matrices of a transformer. Each layer has those up to `down`.
enum class Part { query, key, value, out, gate, up, down, words, positions, types, head, pooler };

// A matrix as a checkpoint names it, which is how a quantisation scheme refers to it.
struct Module {
  Part part;
  // One for each prefix under which the text model may have been saved.
  std::vector<std::string> names;
  // vLLM's names, where it fuses this matrix with others.
  std::vector<std::string> fused_names;

  bool is_in_layer() const { return part <= Part::down; }
  bool is_embedding() const { return part >= Part::words && part <= Part::types; }
};

// How a model type names its modules in transformers.
struct ModuleNaming {
  enum class Style { llama, phi3, gpt2, bert, distilbert };
  Style style = Style::llama;
  std::vector<std::string> prefixes{"model."};
  std::vector<std::string> heads{"lm_head"};

  Module module(Part part, std::uint64_t layer = 0) const;
};

using ModuleTest = std::function<bool(const Module&)>;

// What a plain name in a scheme's list must match. Each loader has its own rule.
enum class NameMatch {
  whole,     // the whole name
  parts,     // any run of its dotted parts
  anywhere,  // any run of its letters
};

// A Python regular expression, which is matched from the start of a name. `node` takes the blame.
ModuleTest regex_test(const Node& node, const std::string& pattern);
// An entry of a list: a plain name, one with wildcards, or a regular expression.
ModuleTest name_test(const Node& node, const std::string& entry, NameMatch match);

}  // namespace millrace
