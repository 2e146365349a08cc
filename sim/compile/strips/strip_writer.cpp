#include "sim/compile/strips/strip_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ir/loop_space.hpp"

namespace millrace {
namespace {

bool is_empty_box(const Box& box) {
  return std::ranges::any_of(box, [](Interval side) { return side.size() == 0; });
}

class StripWriter {
 public:
  StripWriter(const LayerGroup& group, const StripPlan& plan, const std::string& far, Program& into)
      : group_(group), plan_(plan), into_(into), layers_(group.layers().size()) {
    const std::vector<StripPlan::Slot> slots = plan.slots(group);
    for (std::uint64_t way = 0; way < plan.ways; ++way) {
      buffers_.emplace_back(group.inner().size());
      if (plan.is_sharded) continue;
      for (const StripPlan::Slot& slot : slots) declare_buffers(slot, way);
    }
    for (std::size_t inner = 0; inner < group.inner().size(); ++inner) {
      for (const std::size_t writer : group.inner()[inner].writers)
        declare_halos(inner, writer, far);
    }
  }

  void write() {
    const auto count = static_cast<std::uint64_t>(plan_.strips());
    for (std::uint64_t first = 0; first < count; first += plan_.ways) {
      if (plan_.is_sharded) declare_own_buffers(first);
      for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
        for (std::uint64_t strip = first; strip < std::min(count, first + plan_.ways); ++strip)
          write_layer(layer, strip_at(strip));
      }
    }
  }

 private:
  struct Strip {
    std::array<std::size_t, strip_axes> steps;
    std::size_t way;
  };
  struct LayerState {
    std::optional<std::size_t> inner;  // It writes this tensor.
    std::array<View, strip_axes> halos;
    std::uint64_t pieces = 0;
  };

  Tensor& declare(const Tensor& like, const std::string& suffix, const Shape& shape) {
    return *into_.tensors.emplace_back(std::make_shared<Tensor>(Tensor{.name = like.name + suffix,
                                                                       .where = like.where,
                                                                       .shape = shape,
                                                                       .dtype = like.dtype,
                                                                       .in = like.in}));
  }

  void declare_buffers(const StripPlan::Slot& slot, std::uint64_t way) {
    View shared;
    if (slot.tensors.size() > 1) {
      declare(*group_.inner()[slot.tensors[0]].tensor, fmt::format(".slot{}", way),
              {slot.size.count() * 8 / info(slot.dtype).bits});
      shared = View(into_.tensors.back());
    }
    for (const std::size_t inner : slot.tensors) {
      Tensor& buffer = declare(*group_.inner()[inner].tensor, fmt::format(".strip{}", way),
                               plan_.buffer_shape(group_, inner));
      if (shared) {
        buffer.in.clear();
        make_reshape(buffer, shared, 0_B);
      }
      buffers_[way][inner] = into_.tensors.back();
    }
  }

  void declare_own_buffers(std::uint64_t strip) {
    for (std::size_t i = 0; i < group_.inner().size(); ++i) {
      const LayerGroup::Inner& inner = group_.inner()[i];
      Shape shape = inner.tensor->shape;
      shape[batch_axis] = plan_.walks[batch_axis]->held(strip, inner).size();
      declare(*inner.tensor, fmt::format(".strip{}", strip), shape);
      buffers_[0][i] = into_.tensors.back();
    }
  }

  void declare_halos(std::size_t inner, std::size_t writer, const std::string& far) {
    layers_[writer].inner = inner;
    for (const std::size_t axis : {height_axis, width_axis}) {
      const Shape shape = plan_.halo_shape(group_, inner, writer, axis);
      if (elements_of(shape) == 0) continue;
      Tensor& halo =
          declare(*group_.inner()[inner].tensor, axis == height_axis ? ".rows" : ".columns", shape);
      if (plan_.spills_halos(axis)) {
        halo.in = far;
        halo.is_short_lived = !halo.is_automatic();
      }
      layers_[writer].halos[axis] = View(into_.tensors.back());
    }
  }

  Strip strip_at(std::uint64_t number) const {
    Strip strip{.way = number % plan_.ways};
    for (std::size_t axis = strip_axes; axis-- > 0; number /= plan_.walks[axis]->steps())
      strip.steps[axis] = number % plan_.walks[axis]->steps();
    return strip;
  }

  // Where a part of an inner tensor lies while a strip is made.
  View in_buffer(const View& part, std::size_t inner, const Strip& strip) const {
    View::Axes axes = part.axes();
    for (std::size_t axis = 0; axis < strip_axes; ++axis)
      axes[axis].begin -= plan_.walks[axis]->held(strip.steps[axis], group_.inner()[inner]).begin;
    return {buffers_[strip.way][inner], axes};
  }

  void add(std::size_t layer, Operation piece) {
    // An operation's place in the program tells it from the others that are cut.
    piece.origin.piece = {group_.begin() + layer + 1, layers_[layer].pieces++};
    into_.ops.push_back(std::move(piece));
  }

  // Brings in the halo that the last strip along `axis` left, or leaves one for the next. That of
  // the columns has the rows of the other, and so carries the corner.
  void copy_halo(std::size_t layer, const Strip& strip, Box box, std::size_t axis, bool leaves) {
    const LayerState& state = layers_[layer];
    if (!state.halos[axis]) return;
    box[axis] = plan_.walks[axis]->halo(strip.steps[axis] + (leaves ? 1 : 0), layer);
    if (axis == width_axis)
      box[height_axis].begin =
          plan_.walks[height_axis]->halo(strip.steps[height_axis], layer).begin;
    if (is_empty_box(box)) return;

    const Operation& op = *group_.layers()[layer].op;
    View part = op.output;
    View kept = state.halos[axis];
    for (std::size_t i = 0; i < strip_axes; ++i) {
      part.narrow(i, box[i].begin, box[i].size());
      kept.narrow(i, axis == height_axis && i == width_axis ? box[i].begin : 0, box[i].size());
    }
    part = in_buffer(part, *state.inner, strip);
    add(layer, {leaves ? copy_action(part, kept) : copy_action(kept, part), op.origin, op.order});
  }

  void write_layer(std::size_t layer, const Strip& strip) {
    Box box;
    for (std::size_t axis = 0; axis < strip_axes; ++axis)
      box[axis] = plan_.walks[axis]->made(strip.steps[axis], layer);
    for (const std::size_t axis : {height_axis, width_axis})
      copy_halo(layer, strip, box, axis, false);
    if (!is_empty_box(box)) {
      Operation piece = piece_of(*group_.layers()[layer].op, box);
      for_each_view(piece, [&](View& view, bool /*writes*/) {
        if (const auto inner = group_.find_inner(view.tensor()))
          view = in_buffer(view, *inner, strip);
      });
      add(layer, std::move(piece));
    }
    for (const std::size_t axis : {width_axis, height_axis})
      copy_halo(layer, strip, box, axis, true);
  }

  const LayerGroup& group_;
  const StripPlan& plan_;
  Program& into_;
  std::vector<LayerState> layers_;
  // Each way has a buffer for each inner tensor.
  std::vector<std::vector<std::shared_ptr<const Tensor>>> buffers_;
};

}  // namespace

void write_strips(const LayerGroup& group, const StripPlan& plan, const std::string& far,
                  Program& into) {
  StripWriter(group, plan, far, into).write();
}

}  // namespace millrace
