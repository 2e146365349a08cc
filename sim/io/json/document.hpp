#pragma once

#include <ostream>

#include "sim/io/json/json_text.hpp"

namespace millrace {

// Writes a whole JSON file, indented.
inline void write_document(std::ostream& out, const Json& document) {
  out << json_text(document, 2) << '\n';
}

}  // namespace millrace
