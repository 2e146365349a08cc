#pragma once

#include "sim/result/metrics.hpp"

namespace millrace {

// A key of result.json, with all that may lie under it.
struct ResultKey {
  enum class Kind {
    number,
    text,
    object,   // of `members`
    entries,  // an object whose keys are the machine's names, each an object of `members`
    list,     // of objects of `members`
    open,     // an object whose keys are not declared
  };

  std::string name;
  Kind kind = Kind::object;
  std::string definition;
  std::vector<ResultKey> members;
};

// The whole result, from the declarations of its metrics.
ResultKey result_layout(const std::vector<MetricGroup>& groups);

}  // namespace millrace
