#include "sim/ir/kinds/window.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t largest_window = 1U << 16U;

Window::Pair read_pair(const FieldValue& value) {
  const std::vector<FieldValue> sides = value.items();
  if (sides.empty() || sides.size() > 2) value.node.expected("one number, or height and width");
  return {sides.front().count(1, largest_window), sides.back().count(1, largest_window)};
}

void read_padding(const FieldValue& value, Operation& op) {
  const std::vector<FieldValue> sides = value.items();
  if (sides.empty() || sides.size() == 3 || sides.size() > 4) {
    value.node.expected("one number; height and width; or top, left, bottom and right");
  }
  const auto side = [&](std::size_t i) { return sides[i % sides.size()].count(0, largest_window); };
  op.edit<Window>().pad_before = {side(0), side(1)};
  op.edit<Window>().pad_after = {side(2), side(3)};
}

OpField pair_field(std::string_view key, Window::Pair Window::* member) {
  return {
      key,
      {FieldType::Form::sides, 1, 2},
      "One number, or height and width.",
      [=](const FieldValue& value, Operation& op) { op.edit<Window>().*member = read_pair(value); },
      [=](const Operation& op, ValueWriter&) {
        const Window::Pair& pair = op.get<Window>().*member;
        return member == &Window::dilation && pair == Window{}.dilation ? Json() : Json(pair);
      }};
}

}  // namespace

std::vector<OpField> window_fields() {
  const OpField pad{"pad",
                    {FieldType::Form::sides, 0, 4},
                    "One number; height and width; or top, left, bottom and right.",
                    read_padding,
                    [](const Operation& op, ValueWriter&) {
                      const Window& window = op.get<Window>();
                      return Json{window.pad_before[0], window.pad_before[1], window.pad_after[0],
                                  window.pad_after[1]};
                    }};
  return {pair_field("stride", &Window::stride), pad, pair_field("dilation", &Window::dilation)};
}

OpField kernel_field() {
  OpField kernel = fields::required(pair_field("kernel", &Window::kernel));
  kernel.read = [](const FieldValue& value, Operation& op) {
    Window& window = op.edit<Window>();
    window.kernel = window.stride = read_pair(value);
  };
  return kernel;
}

Shape windowed_shape(const Operation& op, const Shape& input, std::uint64_t channels) {
  const Window& window = op.get<Window>();
  Shape output{input[batch_axis], 0, 0, channels};
  for (const std::size_t side : {0, 1}) {
    const std::uint64_t padded =
        input[height_axis + side] + window.pad_before[side] + window.pad_after[side];
    if (padded < window.reach(side)) {
      op.fail(fmt::format("the kernel spans {}, more than the {} of the padded input",
                          window.reach(side), padded));
    }
    output[height_axis + side] = (padded - window.reach(side)) / window.stride[side] + 1;
  }
  return output;
}

void skip_unread_pixels(Action& action) {
  Window& window = action.edit<Window>();
  for (const std::size_t side : {0, 1}) {
    if (window.kernel[side] != 1 || window.pad_before[side] + window.pad_after[side] != 0) continue;
    action.inputs[0].narrow(height_axis + side, 0, action.output.shape()[height_axis + side],
                            std::exchange(window.stride[side], 1));
  }
}

LoopSpace::AxisMap window_map(const Window& window, std::size_t side) {
  return {{{height_axis + side, window.stride[side]}}, window.reach(side), window.pad_before[side]};
}

}  // namespace millrace
