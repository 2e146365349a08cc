#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/kit/base/random.hpp"

namespace millrace::test {

// The seeds of a property test: from 0 to below `count`, unless MILLRACE_SEEDS is "N" or
// "FIRST-LAST".
inline std::vector<std::uint64_t> seeds(std::uint64_t count) {
  std::uint64_t first = 0;
  if (const char* given = std::getenv("MILLRACE_SEEDS")) {
    const std::string text = given;
    first = std::stoull(text);
    const std::uint64_t last = std::stoull(text.substr(text.find('-') + 1));
    if (last < first) throw std::invalid_argument("MILLRACE_SEEDS runs backwards: " + text);
    count = last - first + 1;
  }
  std::vector<std::uint64_t> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

// Compilers evaluate arguments and operands in different orders, so a seed means the same
// everywhere only if each expression draws once, or in a braced list.
inline std::uint64_t between(Random& random, std::uint64_t least, std::uint64_t most) {
  return least + random.below(most - least + 1);
}

inline bool one_in(Random& random, std::uint64_t cases) {
  return random.below(cases) == 0;
}

inline std::string one_of(Random& random, const std::vector<std::string>& options) {
  return options[random.below(options.size())];
}

}  // namespace millrace::test
