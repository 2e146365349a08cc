#pragma once

#include <functional>
#include <string>

#include "models/kit/base/parameters.hpp"

namespace millrace {

// The keys of one kind of block, with their defaults.
struct KeySection {
  std::string title;
  Parameters parameters;
  std::string_view note;
};

// Visits every key that a config can have. The parameters' values last only for the call.
void visit_key_sections(const std::function<void(const KeySection&)>& visit);

// Returns a Markdown page of every config key, with its default, range and meaning.
std::string key_reference();

}  // namespace millrace
