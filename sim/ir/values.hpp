#pragma once

#include <cstdint>
#include <vector>

#include "models/core/data_type.hpp"

namespace millrace {

// What an index tensor holds.
struct Values {
  enum class Kind { listed, uniform, zipf };
  Kind kind = Kind::listed;
  std::vector<std::int64_t> list;
  double exponent = 0;
  std::uint64_t seed = 0;
};

inline std::uint64_t largest_index(DataType dtype) {
  return (1ULL << (info(dtype).bits - (dtype == DataType::u8 ? 0 : 1))) - 1;
}

// What an element of a tensor with `values` holds in memory. A generated element is a random draw,
// which names a row only once the number of rows and the iteration are known. Iterations therefore
// look up other rows without a write to the tensor, which would make them wait for each other.
std::uint64_t stored_value(const Values& values, DataType dtype, std::uint64_t element);

// What stands for `seed` in an iteration, so that each iteration draws afresh. The first uses the
// seed itself, and so equals a single run.
std::uint64_t seed_in_iteration(std::uint64_t seed, std::uint64_t iteration);

}  // namespace millrace
