#pragma once

#include <boost/container/small_vector.hpp>

#include "sim/ir/tensor.hpp"

namespace millrace {

// A part of a tensor: evenly spaced positions along each of its dimensions.
class View {
 public:
  struct Axis {
    std::uint64_t begin = 0;
    std::uint64_t count = 1;
    std::uint64_t step = 1;
    bool dropped = false;  // a single position, which the view's shape leaves out

    std::uint64_t last() const { return begin + (count - 1) * step; }
    bool operator==(const Axis&) const = default;
  };
  using Axes = boost::container::small_vector<Axis, 4>;

  View() = default;
  explicit View(std::shared_ptr<const Tensor> whole);
  View(std::shared_ptr<const Tensor> tensor, const Axes& axes)
      : tensor_(std::move(tensor)), axes_(axes) {}

  explicit operator bool() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const std::shared_ptr<const Tensor>& shared_tensor() const { return tensor_; }
  const Axes& axes() const { return axes_; }  // one for each of the tensor's dimensions
  DataType dtype() const { return tensor_->dtype; }
  MemoryId memory() const { return tensor_->memory; }

  bool holds_weights() const { return tensor_->role == Role::weights; }

  Shape shape() const;
  std::uint64_t elements() const;
  Bytes bytes() const;
  // From its first byte to its last.
  AddressRange span() const;
  bool is_contiguous() const { return span().size == bytes(); }
  // The longest piece that is contiguous wherever it starts.
  Bytes contiguous_run() const;
  // That piece in elements, but no more than a row if they are smaller than a byte.
  std::uint64_t consecutive_elements() const;
  // The place in the tensor of the view's element at `position`, both counted row-major.
  std::uint64_t element_at(std::uint64_t position) const;

  // Keeps `count` positions, `step` apart, of a dimension of shape().
  void narrow(std::size_t dimension, std::uint64_t begin, std::uint64_t count,
              std::uint64_t step = 1);
  View narrowed(std::size_t dimension, std::uint64_t begin, std::uint64_t count) const;
  // The index in axes() of a dimension of shape().
  std::size_t axis_of(std::size_t dimension) const;

  // Exact for boxes of one tensor. Views of different tensors are compared by their spans.
  bool may_overlap(const View& other) const;
  bool covers(const View& other) const;
  bool operator==(const View&) const = default;

 private:
  std::shared_ptr<const Tensor> tensor_;
  Axes axes_;
};

// "'x' [1, 56, 56, 64] i8"
std::string describe(const View& view);

// Makes `tensor`, which has its shape, share the bytes of `source`: all, or some from `offset` on.
void make_reshape(Tensor& tensor, const View& source, std::optional<Bytes> offset = {});

// Where the element at `position` of `shape`, permuted, stood before.
std::uint64_t unpermuted_position(const Shape& shape, const Shape& permutation,
                                  std::uint64_t position);

}  // namespace millrace
