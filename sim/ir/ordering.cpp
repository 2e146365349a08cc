#include "sim/ir/ordering.hpp"

#include <algorithm>

namespace millrace {

bool Ordering::has(Label label) const {
  return std::ranges::find(labels, label) != labels.end();
}

bool Ordering::awaits(const Ordering& other) const {
  return std::ranges::any_of(after, [&](Label label) { return other.has(label); });
}

Label Labels::of(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name, static_cast<Label>(names_.size()));
  if (is_new) names_.push_back(&entry->first);
  return entry->second;
}

}  // namespace millrace
