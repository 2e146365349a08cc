#include <fmt/core.h>

#include <algorithm>

#include "sim/ir/kinds/common_fields.hpp"
#include "sim/ir/kinds/product.hpp"
#include "sim/ir/kinds/shape_checks.hpp"
#include "sim/ir/kinds/window.hpp"

namespace millrace {
namespace {

std::vector<OpField> conv_fields() {
  return std::vector{fields::input(0, "input", "NHWC."),
                     fields::input(1, "weights",
                                   "Output channels, height, width, input channels of a group."),
                     fields::count("groups", &Window::groups, "By default 1.", 1)} +
         window_fields() + product_fields();
}

void take_kernel_from_weights(const Node& /*statement*/, Operation& op) {
  if (const Shape weights = op.inputs[1].shape(); weights.size() == 4) {
    op.edit<Window>().kernel = {weights[1], weights[2]};
  }
}

void check_conv(const Operation& op) {
  const std::uint64_t groups = op.get<Window>().groups;
  const Shape input = need_rank(op, op.inputs[0], 4, 4, "[batch, height, width, channels]");
  const Shape weights = need_rank(op, op.inputs[1], 4, 4,
                                  "[output channels, height, width, input channels per group]");
  if (input[3] % groups != 0 || weights[0] % groups != 0) {
    op.fail(fmt::format("{} groups must divide the {} input and {} output channels", groups,
                        input[3], weights[0]));
  }
  need_shape(op, op.inputs[1], {weights[0], weights[1], weights[2], input[3] / groups});
  need_shape(op, op.output, windowed_shape(op, input, weights[0]));
  need_bounded_work(op, weights[1] * weights[2] * weights[3]);
  check_scales(op, {weights[3], weights[0]});
}

Work conv_work(const Action& action) {
  const Window& window = action.get<Window>();
  const Shape weights = action.inputs[1].shape();
  const Shape result = action.output.shape();
  MatrixWork work = product_work(action);
  work.batches = window.groups;
  work.batches_are_groups = true;
  work.taps = weights[1] * weights[2];
  work.kernel_rows = weights[1];
  work.stride = window.stride;
  work.is_dilated = std::ranges::max(window.dilation) > 1;
  work.height = result[height_axis];
  work.width = result[width_axis];
  work.k = work.taps * weights[3];
  work.n = weights[0] / window.groups;
  work.m = result[batch_axis] * work.height * work.width;
  return work;
}

LoopSpace conv_loops(Action& action) {
  enum : std::size_t { group = width_axis + 1, out_channel, in_channel };
  skip_unread_pixels(action);
  const Window& window = action.get<Window>();
  const Shape result = action.output.shape();
  const Shape weights = action.inputs[1].shape();
  const std::uint64_t outs = result[3] / window.groups;

  LoopSpace space;
  const LoopSpace::AxisMaps own =
      space.loop_over({result[0], result[1], result[2], window.groups, outs},
                      {LoopName::height, LoopName::width, LoopName::groups, LoopName::n});
  space.loops[height_axis].granule = &EngineModel::Granules::height;
  space.loops[width_axis].granule = &EngineModel::Granules::width;
  space.loops[group].granule = &EngineModel::Granules::groups;
  space.loops[out_channel].granule = &EngineModel::Granules::n;
  space.loops.push_back({weights[3], LoopName::k, &EngineModel::Granules::k});
  space.orders.push_back({group, out_channel, batch_axis, height_axis, width_axis});

  const LoopSpace::AxisMap output_channels{{{group, outs}, {out_channel, 1}}};
  const LoopSpace::AxisMap input_channels{{{group, weights[3]}, {in_channel, 1}}};
  space.inputs = {
      {own[batch_axis], window_map(window, 0), window_map(window, 1), input_channels},
      {output_channels, {.reach = weights[1]}, {.reach = weights[2]}, {{{in_channel, 1}}}}};
  space.output = {own[batch_axis], own[height_axis], own[width_axis], output_channels};
  add_scale_maps(space, action, {space.inputs[1].back(), output_channels},
                 {weights[3], weights[0]});
  return space;
}

}  // namespace

const OpKind ops::conv{.name = "conv",
                       .category = OpKind::Category::product,
                       .fields = conv_fields,
                       .complete = take_kernel_from_weights,
                       .check = check_conv,
                       .work = conv_work,
                       .loops = conv_loops};

}  // namespace millrace
