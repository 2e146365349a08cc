#pragma once

#include <boost/container/small_vector.hpp>

#include "sim/ir/layout.hpp"
#include "sim/ir/tensor.hpp"

namespace millrace {

// A part of a tensor: evenly spaced positions along each of its dimensions. The compiler binds a
// view to a layout, which gives it a memory and addresses.
class View {
 public:
  struct Axis {
    std::uint64_t begin = 0;
    std::uint64_t count = 1;
    std::uint64_t step = 1;
    bool dropped = false;  // The view's shape leaves out this single position.

    std::uint64_t last() const { return begin + (count - 1) * step; }
    bool operator==(const Axis&) const = default;
  };
  using Axes = boost::container::small_vector<Axis, 4>;

  View() = default;
  explicit View(std::shared_ptr<const Tensor> whole, LayoutPtr layout = nullptr);
  View(std::shared_ptr<const Tensor> tensor, const Axes& axes, LayoutPtr layout = nullptr)
      : tensor_(std::move(tensor)), layout_(std::move(layout)), axes_(axes) {}

  explicit operator bool() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const std::shared_ptr<const Tensor>& shared_tensor() const { return tensor_; }
  // The tensor that owns the bytes: its own, or the one that that reshapes.
  const std::shared_ptr<const Tensor>& shared_root() const {
    return tensor_->base ? tensor_->base : tensor_;
  }
  const Axes& axes() const { return axes_; }  // There is one for each dimension of the tensor.
  DataType dtype() const { return tensor_->dtype; }
  // Two bound views use the same room if they have the same layout. It is null until they are
  // bound.
  const LayoutPtr& layout() const { return layout_; }
  void bind(LayoutPtr layout) { layout_ = std::move(layout); }
  MemoryId memory() const { return layout_->memory; }
  bool is_in_l1() const { return layout_ && layout_->is_in_l1; }
  bool is_sharded() const { return layout_ && layout_->shards; }
  // The address of the tensor's first element. An unbound tensor counts as lying at zero.
  Address tensor_address() const {
    return (layout_ ? layout_->address : Address{}) + tensor_->base_offset;
  }

  bool holds_weights() const { return tensor_->role == Role::weights; }

  Shape shape() const;
  std::uint64_t elements() const;
  Bytes bytes() const;
  // The span reaches from its first byte to its last.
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

  // This is exact for boxes of one tensor in one layout. Other views are compared by their spans.
  bool may_overlap(const View& other) const;
  bool covers(const View& other) const;
  bool operator==(const View&) const = default;

 private:
  bool has_same_tensor(const View& other) const {
    return tensor_ == other.tensor_ && layout_ == other.layout_;
  }

  std::shared_ptr<const Tensor> tensor_;
  LayoutPtr layout_;
  Axes axes_;
};

// Makes a dense tensor that no workload declared, at a place that the caller has made sure of.
View scratch_view(Tensor tensor, const Layout& layout);

// The scratch tensors of this name are interchangeable if their places, shapes and types are equal.
inline constexpr std::string_view tile_name = "tile";

// "'x' [1, 56, 56, 64] i8"
std::string describe(const View& view);

// Makes `tensor`, which has its shape, share the bytes of `source`: all, or some from `offset` on.
void make_reshape(Tensor& tensor, const View& source, std::optional<Bytes> offset = {});

// Where the element at `position` of `shape`, permuted, stood before.
std::uint64_t unpermuted_position(const Shape& shape, const Shape& permutation,
                                  std::uint64_t position);

}  // namespace millrace
