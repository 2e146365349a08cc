#pragma once

#include <string>
#include <vector>

namespace millrace {

std::vector<std::string> schema_kinds();

// Returns the JSON Schema of a kind of file, such as "config".
std::string schema_text(const std::string& kind);

}  // namespace millrace
