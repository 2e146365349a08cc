#pragma once

#include "sim/result/metrics.hpp"

namespace millrace {

// A key of result.json, with all that may lie under it.
struct ResultKey {
  std::string name;
  KeyKind kind = KeyKind::object;
  std::string definition;
  std::vector<ResultKey> members;
};

// The whole result, from the declarations of its metrics.
ResultKey result_layout();

}  // namespace millrace
