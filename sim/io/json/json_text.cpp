#include "sim/io/json/json_text.hpp"

#include <nlohmann/json.hpp>

namespace millrace {

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace millrace
