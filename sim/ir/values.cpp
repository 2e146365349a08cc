#include "sim/ir/values.hpp"

#include "models/kit/base/random.hpp"

namespace millrace {

std::uint64_t stored_value(const Values& values, DataType dtype, std::uint64_t element) {
  if (values.kind == Values::Kind::listed) return values.list[element];
  return Random(Random(values.seed).at(0)).at(element) >> (64 - info(dtype).bits);
}

std::uint64_t seed_in_iteration(std::uint64_t seed, std::uint64_t iteration) {
  return iteration == 0 ? seed : Random(Random(iteration).at(0)).at(seed);
}

}  // namespace millrace
