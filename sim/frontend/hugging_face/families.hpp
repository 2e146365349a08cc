#pragma once

#include <string_view>

namespace millrace {

// The JSON text that describes every family of models. The class Family reads it.
extern const std::string_view family_descriptions;

}  // namespace millrace
