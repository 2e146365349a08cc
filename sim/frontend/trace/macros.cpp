#include "sim/frontend/trace/macros.hpp"

#include <algorithm>

namespace millrace {

Macros::Macros(const Node& declared) : macros_(declared.members()) {
  for (const Node& macro : macros_) {
    if (macro.key().empty()) macro.fail("a macro needs a name");
    macro.allow_only({"params", "ops"});
  }
}

const Node& Macros::named(const Node& call, std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Node& macro : macros_) names.push_back(macro.key());
  return macros_[find_name(call, "macro", name, names)];
}

// A macro's call of itself counts as nothing here, since the trace reader refuses it.
double Macros::entries_of(const Node& macro, std::size_t depth) {
  if (entries_.try_emplace(macro.key(), 0).second) {
    entries_[macro.key()] = entries_in(macro.at("ops"), depth + 1);
  }
  return entries_[macro.key()];
}

double Macros::entries_in(const Node& ops, std::size_t depth) {
  if (depth > deepest_unrolling) return 0;
  double entries = 0;
  for (const Node& entry : ops.items()) {
    ++entries;
    if (const auto inner = entry.find("ops")) entries += entries_in(*inner, depth + 1);
    if (const auto call = entry.find("call")) {
      const auto macro = std::ranges::find(macros_, call->text(), &Node::key);
      if (macro != macros_.end()) entries += entries_of(*macro, depth);
    }
  }
  return entries;
}

}  // namespace millrace
