#pragma once

#include <string>

namespace millrace {

// Every config key with its default, its range and its meaning, as Markdown.
std::string key_reference();

}  // namespace millrace
