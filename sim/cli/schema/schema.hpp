#pragma once

#include <string>
#include <vector>

namespace millrace {

std::vector<std::string> schema_kinds();

// The JSON Schema of a kind of file, such as "config". That of "result" simulates, as
// every_metric() does.
std::string schema_text(const std::string& kind);

}  // namespace millrace
