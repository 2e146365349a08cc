#include "sim/io/json/json_text.hpp"

#include <nlohmann/json.hpp>

namespace millrace {

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string argument_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : json_text(value);
}

}  // namespace millrace
