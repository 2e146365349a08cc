#pragma once

#include <string_view>

namespace millrace {

// Returns a file of the folder page/, or chart.min.js. embed.cmake generates the definition.
std::string_view page_file(std::string_view name);

}  // namespace millrace
