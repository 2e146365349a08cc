#include "sim/compile/strips/layer_group.hpp"

#include <algorithm>

#include "sim/ir/loop_space.hpp"

namespace millrace {
namespace {

bool is_windowed(const Operation& op, const View& view) {
  return op.has_window() && &view == op.inputs.data();
}

// A convolution needs its weights and their scales whole.
bool is_kernel(const Operation& op, const View& view) {
  return op.is(ops::conv) && std::ranges::any_of(std::span(op.inputs).subspan(1),
                                                 [&](const View& each) { return &each == &view; });
}

Reach reach_of(const Operation& op, const View& view, std::size_t axis) {
  Reach reach{.inputs = view.shape()[axis]};
  if (!is_windowed(op, view) || axis == batch_axis) return reach;
  const Window& window = op.get<Window>();
  const std::size_t side = axis - height_axis;
  return {window.stride[side], window.reach(side), window.pad_before[side], reach.inputs};
}

// Whether the view has all images, rows and columns of an NHWC tensor.
bool has_all_pixels(const View& view) {
  const Shape& shape = view.tensor().shape;
  const Shape own = view.shape();
  return shape.size() == strip_axes + 1 && own.size() == shape.size() &&
         std::equal(shape.begin(), shape.end() - 1, own.begin());
}

// Whether each pixel of the result needs the same pixel of the operand, or a window around it.
bool follows_pixels(const Operation& op, const View& view) {
  const Shape shape = view.shape();
  return is_windowed(op, view) ||
         (!is_kernel(op, view) &&
          std::equal(shape.begin(), shape.end() - 1, op.output.shape().begin()));
}

}  // namespace

Interval Reach::needed_for(Interval outputs) const {
  const auto clipped = [this](std::uint64_t padded) {
    return std::clamp(padded, pad, pad + inputs) - pad;
  };
  return {clipped(outputs.begin * stride), clipped((outputs.end - 1) * stride + span)};
}

std::uint64_t Reach::outputs_from(std::uint64_t ready) const {
  return ready + pad < span ? 0 : (ready + pad - span) / stride + 1;
}

bool may_run_in_strips(const Operation& op) {
  const bool is_plain_copy = op.is(ops::copy) && op.permutation().empty() &&
                             op.directives.via.empty() && op.inputs[0].shape() == op.output.shape();
  if ((!op.has_window() && !is_fusable(op) && !is_plain_copy) ||
      op.output.shape().size() != strip_axes + 1 || op.keeps_sums || op.directives.core ||
      op.order.stream || op.order.awaits(op.order) || op.origin.joins_last_row ||
      op.origin.piece.of != 0) {
    return false;
  }
  // A piece that lay wholly in the padding would have no input.
  const Window& window = op.get<Window>();
  for (const std::size_t side : {0, 1}) {
    if (std::max(window.pad_before[side], window.pad_after[side]) >= window.reach(side))
      return false;
  }
  bool is_plain = true;
  for_each_view(op, [&](const View& view, bool writes) {
    const Tensor& tensor = view.tensor().root();
    const bool meets_output =
        &tensor == &op.output.tensor().root() &&
        (&view.tensor() != &op.output.tensor() || view.may_overlap(op.output));
    is_plain = is_plain && !tensor.pinned_at && tensor.mirror.empty() && !is_only_on_host(tensor) &&
               !tensor.values && (&view == &op.output || (!writes && !meets_output));
  });
  return is_plain;
}

Operation piece_of(const Operation& op, const Box& box) {
  Operation piece = op;
  for_each_view(piece, [&](View& view, bool /*writes*/) {
    if (is_kernel(piece, view)) return;
    const Shape shape = view.shape();
    // An operand of lower rank lacks the first axes.
    const std::size_t lacking = strip_axes + 1 - shape.size();
    for (std::size_t axis = lacking; axis < strip_axes; ++axis) {
      if (!is_windowed(piece, view)) {
        if (shape[axis - lacking] > 1)
          view.narrow(axis - lacking, box[axis].begin, box[axis].size());
        continue;
      }
      const Reach reach = reach_of(op, op.inputs[0], axis);
      const Interval needed = reach.needed_for(box[axis]);
      view.narrow(axis, needed.begin, needed.size());
      if (axis == batch_axis) continue;
      Window& window = piece.edit<Window>();
      window.pad_before[axis - height_axis] =
          needed.begin + reach.pad - box[axis].begin * reach.stride;
      window.pad_after[axis - height_axis] =
          (box[axis].end - 1) * reach.stride + reach.span - reach.pad - needed.end;
    }
  });
  return piece;
}

bool LayerGroup::grow() {
  const Operation& op = ops_[end()];
  const Shape shape = op.output.shape();
  Layer layer{&op, {shape[0], shape[1], shape[2]}};
  bool keeps_order = true;
  for (std::size_t i = 0; i < layers_.size() && keeps_order; ++i) {
    const Operation& earlier = *layers_[i].op;
    keeps_order = !op.order.awaits(earlier.order) && !earlier.order.awaits(op.order);
    for_each_view(op, [&](const View& view, bool writes) {
      for_each_view(earlier, [&](const View& other, bool other_writes) {
        if (&view.tensor().root() != &other.tensor().root() || (!writes && !other_writes)) return;
        const bool is_same_tensor = &view.tensor() == &other.tensor();
        if (is_same_tensor && !view.may_overlap(other)) return;
        // The only dependence that strips keep is that of pixels on pixels made before.
        if (writes || !is_same_tensor || !has_all_pixels(view) || !has_all_pixels(other) ||
            !follows_pixels(op, view)) {
          keeps_order = false;
          return;
        }
        layer.sources.push_back(
            {i, {reach_of(op, view, 0), reach_of(op, view, 1), reach_of(op, view, 2)}});
      });
    });
  }
  if (!keeps_order) return false;
  layers_.push_back(std::move(layer));
  op.for_each_read([this](const View& view) { note_if_inner(view.tensor()); });
  return true;
}

void LayerGroup::note_if_inner(const Tensor& tensor) {
  if (tensor.base || !is_intermediate(tensor) || find_inner(tensor)) return;
  const Uses& uses = uses_.at(&tensor);
  if (uses.first < begin_ || uses.last + 1 != end() || uses.is_reshaped) return;
  Inner inner{&tensor, {}, layers_.size() - 1};
  bool has_only_pixels = true;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    for_each_view(*layers_[i].op, [&](const View& view, bool writes) {
      if (&view.tensor() != &tensor) return;
      const bool is_made = std::ranges::any_of(inner.writers, [&](std::size_t writer) {
        return layers_[writer].op->output.may_overlap(view);
      });
      has_only_pixels = has_only_pixels && has_all_pixels(view) && (writes || is_made);
      if (writes) inner.writers.push_back(i);
    });
  }
  if (!has_only_pixels) return;
  const auto first_writer = [](const Inner& each) { return each.writers.front(); };
  inner_.insert(std::ranges::upper_bound(inner_, inner.writers.front(), {}, first_writer), inner);
}

std::optional<std::size_t> LayerGroup::find_inner(const Tensor& tensor) const {
  const auto found = std::ranges::find(inner_, &tensor, &Inner::tensor);
  return found == inner_.end() ? std::nullopt : std::optional<std::size_t>(found - inner_.begin());
}

std::uint64_t LayerGroup::extent(std::size_t axis) const {
  std::uint64_t largest = 1;
  for (const Layer& layer : layers_) largest = std::max(largest, layer.extents[axis]);
  return largest;
}

}  // namespace millrace
