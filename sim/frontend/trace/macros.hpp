#pragma once

#include <unordered_map>

#include "sim/io/json/node.hpp"

namespace millrace {

// Repeats and calls may nest this deeply.
inline constexpr std::size_t deepest_unrolling = 64;

// The `macros` of a trace.
class Macros {
 public:
  Macros() = default;
  explicit Macros(const Node& declared);

  // An unknown name is reported at `call`.
  const Node& named(const Node& call, std::string_view name) const;
  // Counts the entries that one call expands to, with one round of each repeat, and without the
  // calls whose names depend on parameters.
  double entries_of(const Node& macro, std::size_t depth = 0);

 private:
  double entries_in(const Node& ops, std::size_t depth);

  std::vector<Node> macros_;
  std::unordered_map<std::string, double> entries_;
};

}  // namespace millrace
