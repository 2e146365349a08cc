#include "sim/runtime/commands/core_copy.hpp"

#include <algorithm>
#include <numeric>

namespace millrace {
namespace {

AddressRange range_of(const View& view, std::uint64_t position, std::uint64_t count) {
  const Tensor& tensor = view.tensor();
  const std::uint64_t element = view.element_at(position);
  const std::uint64_t row = tensor.shape.back();
  return {view.tensor_address() + size_of(tensor.dtype, row) * (element / row) +
              size_of(tensor.dtype, element % row),
          size_of(tensor.dtype, count)};
}

// How many elements follow each other at both ends.
std::uint64_t run_of(const Action& copy) {
  const std::uint64_t run =
      std::gcd(copy.inputs[0].consecutive_elements(), copy.output.consecutive_elements());
  if (std::ranges::is_sorted(copy.permutation())) return run;
  const Shape shape = copy.inputs[0].shape();
  return copy.permutation().back() + 1 == shape.size() ? std::gcd(run, shape.back()) : 1;
}

}  // namespace

AccessJob core_copy_of(const Action& copy) {
  const View& from = copy.inputs[0];
  const View& to = copy.output;
  const AccessLimits limits = *copy.get<Rearrangement>().by_core;
  const std::uint64_t most =
      round_up(std::max<std::uint64_t>(1, limits.size.count() * 8 / info(from.dtype()).bits),
               ceil_div(8, info(to.dtype()).bits));
  const auto next = [from, to, most, shape = from.shape(), permutation = copy.permutation(),
                     run = run_of(copy), position = std::uint64_t{0}]() mutable {
    if (position == to.elements()) return std::optional<Access>();
    const std::uint64_t count = std::min(most, run - position % run);
    const Access load{
        .range = range_of(from, unpermuted_position(shape, permutation, position), count),
        .store = range_of(to, position, count)};
    position += count;
    return std::optional(load);
  };
  return {next, limits.in_flight};
}

}  // namespace millrace
