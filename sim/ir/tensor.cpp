#include "sim/ir/tensor.hpp"

#include <fmt/format.h>

namespace millrace {

std::uint64_t elements_of(const Shape& shape) {
  std::uint64_t product = 1;
  for (const std::uint64_t extent : shape) product *= extent;
  return product;
}

std::string to_text(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

Shape permuted(const Shape& shape, const Shape& permutation) {
  Shape moved = shape;
  for (std::size_t i = 0; i < permutation.size(); ++i) moved[i] = shape[permutation[i]];
  return moved;
}

Bytes dense_size(const Shape& shape, DataType dtype) {
  if (shape.empty()) return size_of(dtype);
  Bytes size = size_of(dtype, shape.back());
  for (std::size_t i = 0; i + 1 < shape.size(); ++i) size = size * shape[i];
  return size;
}

Bytes Tensor::stride(std::size_t dimension) const {
  if (dimension + 1 == shape.size()) return size_of(dtype);
  Bytes stride = size_of(dtype, shape.back());
  for (std::size_t i = dimension + 1; i + 1 < shape.size(); ++i) stride = stride * shape[i];
  return stride;
}

Bytes Tensor::size() const {
  return dense_size(shape, dtype);
}

}  // namespace millrace
