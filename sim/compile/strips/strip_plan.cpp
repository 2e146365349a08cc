#include "sim/compile/strips/strip_plan.hpp"

#include <algorithm>

#include "sim/ir/loop_space.hpp"

namespace millrace {

std::vector<std::uint64_t> least_to_begin(const LayerGroup& group, std::size_t axis) {
  std::vector<std::uint64_t> least(group.layers().size(), 1);
  for (std::size_t i = least.size(); i-- > 0;) {
    for (const auto& [source, reach] : group.layers()[i].sources)
      least[source] = std::max(least[source], reach[axis].needed_for({0, least[i]}).end);
  }
  return least;
}

AxisWalk::AxisWalk(const LayerGroup& group, std::size_t axis, std::uint64_t size)
    : layers_(group.layers().size()), widest_halos_(layers_), most_held_(group.inner().size()) {
  const std::vector<std::uint64_t> least = least_to_begin(group, axis);
  const std::uint64_t largest = group.extent(axis);
  for (bool is_done = false; !is_done;) {
    is_done = true;
    const std::size_t step = steps();
    for (std::size_t i = 0; i < layers_; ++i) {
      const LayerGroup::Layer& layer = group.layers()[i];
      const std::uint64_t extent = layer.extents[axis];
      const std::uint64_t begin = step == 0 ? 0 : at(step - 1, i).end;
      const std::uint64_t share = scale_up(std::min(size, largest), extent, largest);
      std::uint64_t end = std::min(extent, std::max(begin + share, least[i]));
      for (const auto& [source, reaches] : layer.sources) {
        const Reach& reach = reaches[axis];
        Span& made = spans_[step * layers_ + source];
        if (made.end < reach.inputs) end = std::min(end, reach.outputs_from(made.end));
        if (begin < extent)
          made.kept_from = std::min(made.kept_from, reach.needed_for({begin, extent}).begin);
      }
      spans_.push_back({begin, begin, end});
      is_done = is_done && end == extent;
    }
    for (std::size_t i = 0; i < layers_; ++i)
      widest_halos_[i] = std::max(widest_halos_[i], halo(step, i).size());
    for (std::size_t i = 0; i < most_held_.size(); ++i)
      most_held_[i] = std::max(most_held_[i], held(step, group.inner()[i]).size());
  }
}

Interval AxisWalk::made(std::size_t step, std::size_t layer) const {
  return {at(step, layer).begin, at(step, layer).end};
}

Interval AxisWalk::halo(std::size_t step, std::size_t layer) const {
  if (step == steps()) return {};
  return {at(step, layer).kept_from, at(step, layer).begin};
}

Interval AxisWalk::held(std::size_t step, const LayerGroup::Inner& tensor) const {
  Interval all{at(step, tensor.writers[0]).kept_from, 0};
  for (const std::size_t writer : tensor.writers)
    all = {std::min(all.begin, at(step, writer).kept_from),
           std::max(all.end, at(step, writer).end)};
  return all;
}

double StripPlan::strips() const {
  double count = 1;
  for (const auto& walk : walks) count *= static_cast<double>(walk->steps());
  return count;
}

Shape StripPlan::buffer_shape(const LayerGroup& group, std::size_t inner) const {
  return {walks[0]->most_held(inner), walks[1]->most_held(inner), walks[2]->most_held(inner),
          group.inner()[inner].tensor->shape.back()};
}

std::vector<StripPlan::Slot> StripPlan::slots(const LayerGroup& group) const {
  std::vector<Slot> slots;
  for (std::size_t i = 0; i < group.inner().size(); ++i) {
    const LayerGroup::Inner& inner = group.inner()[i];
    const DataType dtype = inner.tensor->dtype;
    const Bytes size = dense_size(buffer_shape(group, i), dtype);
    // It takes the free slot that must grow least, and of several the smallest.
    const auto misfit = [size](const Slot& slot) {
      return std::pair(size - std::min(size, slot.size), slot.size);
    };
    Slot* best = nullptr;
    for (Slot& slot : slots) {
      if (slot.dtype == dtype &&
          group.inner()[slot.tensors.back()].last_reader < inner.writers[0] &&
          (best == nullptr || misfit(slot) < misfit(*best)))
        best = &slot;
    }
    if (best == nullptr) best = &slots.emplace_back(Slot{dtype});
    best->size = std::max(best->size, size);
    best->tensors.push_back(i);
  }
  return slots;
}

Shape StripPlan::halo_shape(const LayerGroup& group, std::size_t inner, std::size_t writer,
                            std::size_t axis) const {
  Shape shape = buffer_shape(group, inner);
  const Shape written = group.layers()[writer].op->output.shape();
  shape[axis] = walks[axis]->widest_halo(writer);
  if (axis == height_axis) shape[width_axis] = written[width_axis];
  shape.back() = written.back();
  return shape;
}

Bytes StripPlan::room(const LayerGroup& group, Bytes alignment) const {
  const auto aligned = [&](Bytes size) { return Bytes{round_up(size.count(), alignment.count())}; };
  Bytes all;
  for (const Slot& slot : slots(group)) all += aligned(slot.size) * ways;
  for (std::size_t i = 0; i < group.inner().size(); ++i) {
    for (const std::size_t writer : group.inner()[i].writers) {
      for (const std::size_t axis : {height_axis, width_axis}) {
        if (spills_halos(axis)) continue;
        all +=
            aligned(dense_size(halo_shape(group, i, writer, axis), group.inner()[i].tensor->dtype));
      }
    }
  }
  return all;
}

}  // namespace millrace
