#include <algorithm>

#include "sim/frontend/onnx/operators/windows.hpp"

namespace millrace::onnx {
namespace {

// A 3-D convolution whose windows do not overlap in depth, such as a video's patch embedding, is a
// 2-D one with the frames of a window as further channels.
Value convolve_frames(Builder& builder, Value x, const Value& weights,
                      const WindowAxes& window_axes, std::int64_t groups) {
  const WindowAxis& depth = window_axes[0];
  const std::int64_t padded = x.dims[2] + depth.before + depth.after;
  const std::int64_t steps = (padded - depth.effective_kernel()) / depth.stride + 1;
  if (padded != x.dims[2] || padded < depth.effective_kernel() ||
      depth.effective_kernel() != depth.kernel ||
      (steps > 1 && depth.kernel > 1 && depth.stride != depth.kernel)) {
    refuse(
        "a 3-D convolution is modelled only where its windows neither overlap, skip nor pad in "
        "depth, as in a patch embedding");
  }
  x = slice(builder, x, 2, 0, steps * depth.kernel, depth.kernel == 1 ? depth.stride : 1);
  const std::int64_t batch = x.dims[0];
  const Value images =
      reshape(builder, transpose(split_axis(builder, x, 2, depth.kernel), {0, 2, 1, 3, 4, 5}),
              joined({batch * steps, x.dims[1] * depth.kernel}, part(x.dims, 3)));
  const Value filters =
      reshape(builder, weights,
              joined({weights.dims[0], weights.dims[1] * depth.kernel}, part(weights.dims, 3)));
  const Value sums = convolve(builder, images, filters, {window_axes[1], window_axes[2]}, groups);
  return transpose(split_axis(builder, sums, 0, steps), {0, 2, 1, 3, 4});
}

// Where each item of the batch is one window, the filters take its elements as they lie.
Value multiply_patches(Builder& builder, const Value& x, const Value& weights) {
  const Dims order = with_last(x.order, sequence(1, x.rank()));
  const auto as_rows = [&](const Value& value) {
    return reshape(builder, transpose(value, order), {value.dims[0], x.count() / x.dims[0]});
  };
  return reshape(builder, matmul(builder, as_rows(x), transpose(as_rows(weights))),
                 {x.dims[0], weights.dims[0], 1, 1, 1});
}

ValueList lower_conv(const Call& call) {
  const std::int64_t groups = conv_groups(call, false);
  const Value& x = call.input(0);
  const Value& weights = call.input(1);
  const WindowAxes window_axes = window_of(call, part(weights.dims, 2));
  if (x.rank() != 5)
    return {with_bias(call, convolve(call.builder, x, weights, window_axes, groups))};
  const auto is_plain = [](const WindowAxis& window_axis) {
    return window_axis.before + window_axis.after == 0 &&
           window_axis.effective_kernel() == window_axis.kernel;
  };
  const bool is_one_window =
      part(x.dims, 1) == part(weights.dims, 1) && std::ranges::all_of(window_axes, is_plain);
  return {with_bias(call, is_one_window
                              ? multiply_patches(call.builder, x, weights)
                              : convolve_frames(call.builder, x, weights, window_axes, groups))};
}

ValueList lower_pool(const Call& call, std::string_view function) {
  const Value& x = call.input(0);
  call.integer("kernel_shape");
  const WindowAxes window_axes = window_of(call, per_side(call, "kernel_shape", sides_of(x), 1));
  return {pool(call.builder, function, x, window_axes)};
}

ValueList lower_fused_conv(const Call& call) {
  Value result = lower_as("Conv", call, call.inputs(0, 3));
  if (call.has_input(3)) result = apply(call.builder, "add", {result, call.input(3)});
  const std::string activation = call.text("activation", "Identity");
  const Operator* known = find_operator({.type = activation});
  if (!known || known->layout != Layout::kept)
    refuse("the activation '{}' is not known", activation);
  return {lower_as(activation, call, {result})};
}

}  // namespace

void add_window_operators(OperatorTable& table) {
  table["Conv"] = {lower_conv, Layout::spatial, {1}};
  table["FusedConv"] = {lower_fused_conv, Layout::spatial, {1}};
  table["ConvTranspose"] = {lower_conv_transpose, Layout::spatial, {1}};
  table["MaxPool"] = {[](const Call& call) { return lower_pool(call, "max_pool"); },
                      Layout::spatial};
  table["AveragePool"] = {[](const Call& call) { return lower_pool(call, "avg_pool"); },
                          Layout::spatial};
}

}  // namespace millrace::onnx
