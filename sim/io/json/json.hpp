#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace millrace {

// Keys keep their order: tensors are placed, and engines tried, as they were written.
using Json = nlohmann::ordered_json;
// This pointer lets a header hold a document without including the JSON library.
using JsonPtr = std::shared_ptr<const Json>;

// Parses a user's JSON. It allows comments and trailing commas, and refuses a key that comes twice.
// `where` names the text in messages.
JsonPtr parse_json(std::string_view text, const std::string& where);

// Reads a value from the command line as JSON if it parses as that, and otherwise as a string.
JsonPtr parse_argument(std::string_view text, const std::string& where);

}  // namespace millrace
