#pragma once

#include <fmt/format.h>

#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/onnx_file.hpp"

namespace millrace::test {

inline Census census_of(const OnnxFile& file, const std::vector<std::string>& params = {}) {
  return Census(file.save(), params);
}

// The kinds of the operations, with spaces between them.
inline std::string steps(const Census& net) {
  std::vector<std::string_view> names;
  for (const Operation& op : net.ops) names.push_back(op.op_name());
  return fmt::format("{}", fmt::join(names, " "));
}
inline std::string steps(const OnnxFile& file) {
  return steps(census_of(file));
}

// The bytes of weights that the operations name as their inputs.
inline std::uint64_t weights_read(const Census& net) {
  std::uint64_t bytes = 0;
  for (const Operation& op : net.ops) {
    for (const View& input : op.inputs) bytes += input.holds_weights() ? input.bytes().count() : 0;
  }
  return bytes;
}

}  // namespace millrace::test
