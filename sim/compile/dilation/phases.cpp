#include "sim/compile/dilation/phases.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "sim/ir/loop_space.hpp"

namespace millrace {

PhaseSplit::PhaseSplit(Operation op, std::array<bool, 2> sides) : op_(std::move(op)) {
  const Window& window = op_.get<Window>();
  for (const std::size_t side : {0, 1}) {
    if (!sides[side] || window.dilation[side] == 1 || window.kernel[side] == 1) continue;
    const std::uint64_t phases = std::min(period(side), op_.output.shape()[height_axis + side]);
    // No view is empty, so each phase must read something besides padding.
    is_split_[side] =
        std::ranges::all_of(std::views::iota(std::uint64_t{0}, phases),
                            [&](std::uint64_t phase) { return inputs_of(side, phase).count > 0; });
    if (is_split_[side]) phases_[side] = phases;
  }
}

// The outputs of a phase lie so far apart.
std::uint64_t PhaseSplit::period(std::size_t side) const {
  const Window& window = op_.get<Window>();
  return window.dilation[side] / std::gcd(window.dilation[side], window.stride[side]);
}

PhaseSplit::Inputs PhaseSplit::inputs_of(std::size_t side, std::uint64_t phase) const {
  const Window& window = op_.get<Window>();
  const std::uint64_t dilation = window.dilation[side];
  const std::uint64_t outputs =
      ceil_div(op_.output.shape()[height_axis + side] - phase, period(side));
  const std::uint64_t stride = window.stride[side] * period(side) / dilation;
  const std::uint64_t all = (outputs - 1) * stride + window.kernel[side];
  // These positions count from the start of the padding.
  const std::uint64_t start = phase * window.stride[side];
  const auto taps_before = [&](std::uint64_t position) {
    return std::min(all, ceil_div(position - std::min(position, start), dilation));
  };
  const std::uint64_t pad = window.pad_before[side];
  const std::uint64_t before = taps_before(pad);
  const std::uint64_t end = taps_before(pad + op_.inputs[0].shape()[height_axis + side]);
  return {start + before * dilation - pad, end - before, before, all - end};
}

Operation PhaseSplit::phase(std::uint64_t index) const {
  Operation part = op_;
  Window& window = part.edit<Window>();
  for (const std::size_t side : {0, 1}) {
    if (!is_split_[side]) continue;
    const std::uint64_t phase = side == 0 ? index / phases_[1] : index % phases_[1];
    const std::size_t axis = height_axis + side;
    const Inputs inputs = inputs_of(side, phase);
    part.inputs[0].narrow(axis, inputs.first, inputs.count, window.dilation[side]);
    window.stride[side] = window.stride[side] * period(side) / window.dilation[side];
    window.dilation[side] = 1;
    window.pad_before[side] = inputs.pad_before;
    window.pad_after[side] = inputs.pad_after;

    // What is added to the result may lack its first axes, or be broadcast along this one.
    const std::size_t from_end = op_.output.shape().size() - axis;
    std::size_t operand = 0;
    for_each_view(part, [&](View& view, bool /*writes*/) {
      const Shape shape = view.shape();
      if (operand++ < part.inputs.size() || shape.size() < from_end) return;
      const std::size_t own = shape.size() - from_end;
      if (shape[own] > 1)
        view.narrow(own, phase, ceil_div(shape[own] - phase, period(side)), period(side));
    });
  }
  return part;
}

}  // namespace millrace
