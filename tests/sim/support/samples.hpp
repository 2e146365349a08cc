#pragma once

#include <nlohmann/json.hpp>

#include "sim/io/json/json.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {

inline std::string sample(const std::string& name) {
  return source_path("tests/samples/version1/" + name);
}

// It may have comments.
inline Json json_in(const std::string& file) {
  return *parse_json(read_whole(file), file);
}

}  // namespace millrace::test
