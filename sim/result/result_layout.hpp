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

// Returns the tree of a result's keys, built from the declarations of its metrics.
ResultKey result_layout();

}  // namespace millrace
