#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace millrace::onnx {

// Holds extents, axes or positions. They are signed, as in ONNX.
using Dims = std::vector<std::int64_t>;

// Says what is wrong with a node. The code that catches it adds the node's name.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> form, Arguments&&... arguments) {
  throw Refusal(fmt::format(form, std::forward<Arguments>(arguments)...));
}

std::string text_of(const Dims& dims);
// Returns the number of elements. Refuses a negative extent, and more than a tensor may have.
std::int64_t count_of(const Dims& dims);
// Saturates far from overflow: files write "to the end" as the largest 64-bit integer.
std::int64_t to_integer(double number);
// `axis` may count from the end.
std::size_t axis_in(std::int64_t axis, std::size_t rank);
Dims axes_in(Dims axes, std::size_t rank);

Dims sequence(std::size_t begin, std::size_t end);
Dims part(const Dims& dims, std::size_t begin, std::size_t end = SIZE_MAX);
Dims joined(Dims first, const Dims& second);
bool has(const Dims& dims, std::size_t value);
// Element i is `dims[places[i]]`.
Dims picked(const Dims& dims, const Dims& places);
Dims inverse(const Dims& permutation);
// Returns `order` with `axes` moved to its end.
Dims with_last(Dims order, const Dims& axes);
inline Dims channels_last(std::size_t rank) {
  return with_last(sequence(0, rank), {1});
}
Dims broadcast(Dims a, Dims b);
// Returns row-major strides in elements. An extent of 1 gets a stride of 0, so that it broadcasts.
Dims strides_of(const Dims& dims);

inline std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a > 0 ? (a + b - 1) / b : a / b;
}

}  // namespace millrace::onnx
