#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace millrace {

// Keys keep their order: tensors are placed, and engines tried, as they were written.
using Json = nlohmann::ordered_json;
// Owns a document without needing the JSON header.
using JsonPtr = std::shared_ptr<const Json>;

// Allows comments, and refuses a key that comes twice. `where` names the text in messages.
JsonPtr parse_json(std::string_view text, const std::string& where);

// A value from the command line: JSON if it parses as that, else a string.
JsonPtr parse_argument(std::string_view text, const std::string& where);

}  // namespace millrace
