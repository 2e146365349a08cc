#include "sim/compile/options.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/machine/read_compile.hpp"

namespace millrace {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
  return !name.empty() && (pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0);
}

}  // namespace

std::vector<std::size_t> OperationOptions::entries_for(const Operation& op) const {
  std::vector<std::size_t> entries;
  for (std::size_t i = 0; i < is_used_.size(); ++i) {
    const std::string& pattern = config_.compile.ops[i].pattern;
    if (matches(pattern, op.origin.name) || matches(pattern, op.origin.part_of))
      entries.push_back(i);
  }
  return entries;
}

Choices OperationOptions::of(const Operation& op) {
  constexpr std::size_t most_names = 1000;
  Choices choices = config_.compile;
  if (op.directives.choices) apply_choices(*op.directives.choices, config_, choices);
  for (const std::size_t entry : entries_for(op)) {
    is_used_[entry] = true;
    apply_choices(config_.compile.ops[entry].choices, config_, choices);
  }
  if (!is_used_.empty() && !op.origin.name.empty() && first_names_.size() < most_names &&
      std::ranges::count(first_names_, op.origin.name) == 0) {
    first_names_.push_back(op.origin.name);
  }
  return choices;
}

void OperationOptions::add_uses_of(const OperationOptions& other) {
  for (std::size_t i = 0; i < is_used_.size(); ++i) is_used_[i] = is_used_[i] || other.is_used_[i];
  first_names_.insert(first_names_.end(), other.first_names_.begin(), other.first_names_.end());
}

void OperationOptions::check_all_used() const {
  for (std::size_t i = 0; i < is_used_.size(); ++i) {
    const auto& [pattern, block] = config_.compile.ops[i];
    if (!is_used_[i]) block.fail(unknown_name("compute operation", pattern, first_names_));
  }
}

}  // namespace millrace
