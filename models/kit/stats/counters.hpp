#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace millrace {

// A figure that a model reports. Models count in plain integers and list them once, at the end.
struct Counter {
  std::string name;  // ends in its unit
  std::variant<std::uint64_t, double> value;
  std::string description;
};

using Counters = std::vector<Counter>;

}  // namespace millrace
