#pragma once

#include "sim/io/files/text_file.hpp"
#include "sim/io/json/node.hpp"

namespace millrace {

// Reads the rest of the file as one JSON document.
inline Node read_document(TextFile& file) {
  return {parse_json(file.rest(), file.name()), file.name()};
}

inline Node read_document(const std::filesystem::path& path) {
  TextFile file(path);
  return read_document(file);
}

}  // namespace millrace
