#include "sim/ir/view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

bool may_meet(const View::Axis& a, const View::Axis& b) {
  if (a.last() < b.begin || b.last() < a.begin) return false;
  if (a.step == 1 && b.step == 1) return true;
  const std::uint64_t period = std::gcd(a.count > 1 ? a.step : 0, b.count > 1 ? b.step : 0);
  if (period > 1 && a.begin % period != b.begin % period) return false;
  constexpr std::uint64_t most_tried = 64;
  const auto [dense, sparse] = a.step < b.step ? std::tie(a, b) : std::tie(b, a);
  std::uint64_t at =
      sparse.begin + round_up(std::max(dense.begin, sparse.begin) - sparse.begin, sparse.step);
  for (std::uint64_t tried = 0; at <= std::min(a.last(), b.last()); at += sparse.step) {
    if ((at - dense.begin) % dense.step == 0 || ++tried == most_tried) return true;
  }
  return false;
}

bool includes(const View::Axis& outer, const View::Axis& inner) {
  return outer == inner ||
         (outer.step == 1 && outer.begin <= inner.begin && inner.last() <= outer.last());
}

}  // namespace

View::View(std::shared_ptr<const Tensor> whole, LayoutPtr layout)
    : tensor_(std::move(whole)), layout_(std::move(layout)) {
  for (const std::uint64_t extent : tensor_->shape) axes_.push_back({.count = extent});
}

Shape View::shape() const {
  Shape shape;
  for (const Axis& axis : axes_) {
    if (!axis.dropped) shape.push_back(axis.count);
  }
  return shape;
}

std::uint64_t View::elements() const {
  std::uint64_t product = 1;
  for (const Axis& axis : axes_) product *= axis.count;
  return product;
}

Bytes View::bytes() const {
  const std::uint64_t row = axes_.back().count;
  return size_of(dtype(), row) * (elements() / row);
}

AddressRange View::span() const {
  const std::uint64_t bits = info(dtype()).bits;
  Bytes first{axes_.back().begin * bits / 8};
  Bytes end = size_of(dtype(), axes_.back().last() + 1);
  Bytes stride = size_of(dtype(), tensor_->shape.back());
  for (std::size_t i = axes_.size() - 1; i-- > 0; stride = stride * tensor_->shape[i]) {
    first += stride * axes_[i].begin;
    end += stride * axes_[i].last();
  }
  return {tensor_address() + first, end - first};
}

Bytes View::contiguous_run() const {
  Bytes run = size_of(dtype());
  for (std::size_t i = axes_.size(); i-- > 0;) {
    const Axis& axis = axes_[i];
    if (axis.step != 1 && axis.count > 1) break;
    run = i + 1 == axes_.size() ? size_of(dtype(), axis.count) : run * axis.count;
    if (axis.count != tensor_->shape[i]) break;
  }
  return run;
}

std::uint64_t View::consecutive_elements() const {
  return tensor_->is_packed() ? axes_.back().count
                              : contiguous_run().count() / size_of(dtype()).count();
}

std::uint64_t View::element_at(std::uint64_t position) const {
  std::uint64_t element = 0;
  std::uint64_t stride = 1;
  for (std::size_t i = axes_.size(); i-- > 0; stride *= tensor_->shape[i]) {
    element += (axes_[i].begin + position % axes_[i].count * axes_[i].step) * stride;
    position /= axes_[i].count;
  }
  return element;
}

std::size_t View::axis_of(std::size_t dimension) const {
  std::size_t axis = 0;
  while (axes_.at(axis).dropped || dimension-- > 0) ++axis;
  return axis;
}

void View::narrow(std::size_t dimension, std::uint64_t begin, std::uint64_t count,
                  std::uint64_t step) {
  Axis& axis = axes_[axis_of(dimension)];
  axis = {axis.begin + begin * axis.step, count, axis.step * step};
}

View View::narrowed(std::size_t dimension, std::uint64_t begin, std::uint64_t count) const {
  View part = *this;
  part.narrow(dimension, begin, count);
  return part;
}

bool View::may_overlap(const View& other) const {
  if (!has_same_tensor(other)) return span().overlaps(other.span());
  return std::ranges::equal(axes_, other.axes_, may_meet);
}

bool View::covers(const View& other) const {
  if (has_same_tensor(other)) return std::ranges::equal(axes_, other.axes_, includes);
  return is_contiguous() && span().contains(other.span());
}

View scratch_view(Tensor tensor, const Layout& layout) {
  if (tensor.shape.empty()) tensor.shape.push_back(1);
  // Every tile makes several of these, so the two share one allocation.
  const auto both = std::make_shared<const std::pair<Tensor, Layout>>(std::move(tensor), layout);
  return View({both, &both->first}, LayoutPtr(both, &both->second));
}

std::string describe(const View& view) {
  return fmt::format("'{}' {} {}", view.tensor().name, to_text(view.shape()),
                     info(view.dtype()).name);
}

void make_reshape(Tensor& tensor, const View& source, std::optional<Bytes> offset) {
  const Tensor& shared = source.tensor();
  tensor.dtype = shared.dtype;
  const bool fits =
      offset ? *offset + tensor.size() <= source.bytes() &&
                   offset->count() % size_of(tensor.dtype).count() == 0
             : source.elements() == elements_of(tensor.shape) && source.bytes() == tensor.size();
  if (!source.is_contiguous() || !shared.mirror.empty() || !fits) {
    throw InputError(tensor.where,
                     fmt::format("{} cannot take the shape {}: it must be contiguous, have no "
                                 "mirror, and have {}",
                                 describe(source), to_text(tensor.shape),
                                 offset ? "that many elements from the offset on"
                                        : "as many elements and bytes"));
  }
  tensor.role = shared.role;
  tensor.base = source.shared_root();
  tensor.base_offset =
      shared.base_offset + (source.span().begin - source.tensor_address()) + offset.value_or(0_B);
}

std::uint64_t unpermuted_position(const Shape& shape, const Shape& permutation,
                                  std::uint64_t position) {
  if (permutation.empty()) return position;
  Shape coordinates(shape.size());
  for (std::size_t i = shape.size(); i-- > 0;) {
    coordinates[permutation[i]] = position % shape[permutation[i]];
    position /= shape[permutation[i]];
  }
  for (std::size_t i = 0; i < shape.size(); ++i) position = position * shape[i] + coordinates[i];
  return position;
}

}  // namespace millrace
