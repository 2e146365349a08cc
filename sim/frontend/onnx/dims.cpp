#include "sim/frontend/onnx/dims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/ir/tensor.hpp"

namespace millrace::onnx {

std::string text_of(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims, ", "));
}

std::int64_t count_of(const Dims& dims) {
  constexpr auto most = static_cast<std::int64_t>(max_elements);
  std::int64_t count = 1;
  for (const std::int64_t extent : dims) {
    if (extent < 0) refuse("the shape {} has a negative extent", text_of(dims));
    if (extent > most / count) refuse("the shape {} has more than 2^44 elements", text_of(dims));
    count *= std::max<std::int64_t>(extent, 1);
  }
  return has(dims, 0) ? 0 : count;
}

std::int64_t to_integer(double number) {
  return std::isnan(number) ? 0 : static_cast<std::int64_t>(std::clamp(number, -0x1p53, 0x1p53));
}

std::size_t axis_in(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) refuse("there is no axis {} in {} dimensions", axis, rank);
  return axis < 0 ? axis + count : axis;
}

Dims axes_in(Dims axes, std::size_t rank) {
  Dims found;
  for (const std::int64_t axis : axes) {
    const std::size_t place = axis_in(axis, rank);
    if (has(found, place)) refuse("the axes {} name one twice", text_of(axes));
    found.push_back(static_cast<std::int64_t>(place));
  }
  return found;
}

Dims sequence(std::size_t begin, std::size_t end) {
  Dims all(end - std::min(begin, end));
  std::iota(all.begin(), all.end(), begin);
  return all;
}

Dims part(const Dims& dims, std::size_t begin, std::size_t end) {
  return picked(dims, sequence(begin, std::min(end, dims.size())));
}

Dims joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool has(const Dims& dims, std::size_t value) {
  return std::ranges::count(dims, static_cast<std::int64_t>(value)) != 0;
}

Dims picked(const Dims& dims, const Dims& places) {
  Dims result;
  for (const std::int64_t place : places) result.push_back(dims.at(place));
  return result;
}

Dims inverse(const Dims& permutation) {
  Dims result(permutation.size());
  for (std::int64_t i = 0; i < std::ssize(result); ++i) result[permutation[i]] = i;
  return result;
}

Dims with_last(Dims order, const Dims& axes) {
  std::ranges::stable_partition(order, [&](std::int64_t axis) { return !has(axes, axis); });
  return order;
}

Dims broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) a.swap(b);
  Dims result = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    std::int64_t& extent = result[a.size() - b.size() + i];
    if (extent == 1) extent = b[i];
    if (b[i] != 1 && b[i] != extent) {
      refuse("the shapes {} and {} do not broadcast", text_of(a), text_of(b));
    }
  }
  return result;
}

Dims strides_of(const Dims& dims) {
  Dims strides(dims.size());
  std::int64_t stride = 1;
  for (std::size_t i = dims.size(); i-- > 0; stride *= dims[i]) {
    strides[i] = dims[i] == 1 ? 0 : stride;
  }
  return strides;
}

}  // namespace millrace::onnx
