#include "sim/frontend/onnx/operators/windows.hpp"

#include <algorithm>

namespace millrace::onnx {
namespace {

constexpr std::int64_t most_taps = 1 << 24;

// Turns an NCHW or NCW shape into NHWC. A 1-D signal is an image of one row.
Dims as_image(const Dims& dims) {
  return {dims[0], dims.size() == 4 ? dims[2] : 1, dims.back(), dims[1]};
}

// Gives `op` its window and its input, and returns the shape of its result.
Dims slide(Builder& builder, Value x, const WindowAxes& window_axes, Operation& op) {
  Dims dims = x.dims;
  for (std::size_t i = 0; i < window_axes.size(); ++i) {
    const WindowAxis& window_axis = window_axes[i];
    const std::int64_t padded = dims[2 + i] + window_axis.before + window_axis.after;
    if (padded < window_axis.effective_kernel()) {
      refuse("the kernel spans {}, more than the {} of the padded input",
             window_axis.effective_kernel(), padded);
    }
    dims[2 + i] = (padded - window_axis.effective_kernel()) / window_axis.stride + 1;
    const std::int64_t before = std::max<std::int64_t>(window_axis.before, 0);
    const std::int64_t after = std::max<std::int64_t>(window_axis.after, 0);
    x = slice(builder, x, 2 + i, before - window_axis.before, padded - before - after);
    const std::size_t side = i + 2 - window_axes.size();
    op.edit<Window>().kernel[side] = window_axis.kernel;
    op.edit<Window>().stride[side] = window_axis.stride;
    op.edit<Window>().dilation[side] = window_axis.dilation;
    op.edit<Window>().pad_before[side] = before;
    op.edit<Window>().pad_after[side] = after;
  }
  op.inputs = {builder.place(x, channels_last(x.rank()), as_image(x.dims))};
  return dims;
}

}  // namespace

Dims per_side(const Call& call, std::string_view name, std::size_t count, std::int64_t otherwise) {
  Dims list = call.list(name, Dims(count, otherwise));
  const auto is_bad = [&](std::int64_t each) { return each < otherwise || each > most_taps; };
  if (list.size() != count || std::ranges::any_of(list, is_bad)) {
    refuse("'{}' is {}; expected {} numbers from {} to {}", name, text_of(list), count, otherwise,
           most_taps);
  }
  return list;
}

std::size_t sides_of(const Value& x) {
  if (x.rank() != 3 && x.rank() != 4) {
    refuse("its input is {}; only one or two spatial dimensions are modelled", text_of(x.dims));
  }
  if (x.count() == 0) refuse("its input {} is empty", text_of(x.dims));
  return x.rank() - 2;
}

WindowAxes stated_window(const Call& call, const Dims& kernel) {
  const std::size_t sides = kernel.size();
  const Dims strides = per_side(call, "strides", sides, 1);
  const Dims dilations = per_side(call, "dilations", sides, 1);
  const Dims pads = per_side(call, "pads", 2 * sides, 0);
  if (count_of(kernel) > most_taps) refuse("the kernel {} is too large", text_of(kernel));
  WindowAxes window_axes;
  for (std::size_t i = 0; i < sides; ++i) {
    window_axes.push_back({kernel[i], strides[i], dilations[i], pads[i], pads[sides + i]});
  }
  return window_axes;
}

bool pads_to_same(const Call& call) {
  return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})
      .starts_with("SAME");
}

void share_padding(const Call& call, std::int64_t total, WindowAxis& window_axis) {
  window_axis.before = call.text("auto_pad") == "SAME_UPPER" ? total / 2 : total - total / 2;
  window_axis.after = total - window_axis.before;
}

WindowAxes window_of(const Call& call, const Dims& kernel) {
  WindowAxes window_axes = stated_window(call, kernel);
  const Dims folded = per_side(call, folded_pads, 2 * kernel.size(), 0);
  for (std::size_t i = 0; i < window_axes.size(); ++i) {
    WindowAxis& window_axis = window_axes[i];
    const std::int64_t extent =
        call.input(0).dims[2 + i] + folded[i] + folded[window_axes.size() + i];
    const auto beyond = [&](std::int64_t steps) {
      return std::max<std::int64_t>(
          steps * window_axis.stride + window_axis.effective_kernel() - extent - window_axis.before,
          0);
    };
    if (pads_to_same(call)) {
      window_axis.before = 0;
      share_padding(call, beyond(divide_up(extent, window_axis.stride) - 1), window_axis);
    } else if (call.integer("ceil_mode", 0) != 0) {
      // The last window may run over the end, but must start before the padding there.
      window_axis.after =
          beyond(std::min(divide_up(extent + window_axis.before + window_axis.after -
                                        window_axis.effective_kernel(),
                                    window_axis.stride),
                          (extent + window_axis.before - 1) / window_axis.stride));
    }
    window_axis.before += folded[i];
    window_axis.after += folded[window_axes.size() + i];
  }
  return window_axes;
}

std::int64_t conv_groups(const Call& call, bool is_transposed) {
  const Value& x = call.input(0);
  const Value& weights = call.input(1);
  const std::int64_t groups = call.integer("group", 1);
  if (x.count() == 0) refuse("its input {} is empty", text_of(x.dims));
  if (x.rank() < 3 || weights.rank() != x.rank() || weights.count() == 0 || groups < 1 ||
      weights.dims[0] % groups != 0 ||
      x.dims[1] != (is_transposed ? weights.dims[0] : weights.dims[1] * groups)) {
    refuse("the weights {} in {} groups do not fit the input {}", text_of(weights.dims), groups,
           text_of(x.dims));
  }
  const Dims kernel = part(weights.dims, 2);
  if (const Dims stated = call.list("kernel_shape", kernel); stated != kernel) {
    refuse("'kernel_shape' is {}, but the weights are {}", text_of(stated), text_of(weights.dims));
  }
  return groups;
}

Value with_bias(const Call& call, const Value& sums) {
  if (call.has_input(2)) {
    return add_bias(call.builder, sums, per_channel(call.builder, call.input(2), sums));
  }
  return sums;
}

Value convolve(Builder& builder, const Value& x, Value weights, const WindowAxes& window_axes,
               std::int64_t groups) {
  sides_of(x);
  Operation op{
      {.kind = &ops::conv, .attributes = Window{.groups = static_cast<std::uint64_t>(groups)}}};
  const Value image = without_scales(builder, x);
  Dims dims = slide(builder, image, window_axes, op);
  dims[1] = weights.dims[0];
  const Dims order = channels_last(x.rank());
  // The scales of a filter are spread over its input channels, so there cannot be more of them.
  const auto per_filter = [](const Value& scales) { return scales.count() / scales.dims[0]; };
  if (!weights.scales.empty() && per_filter(weights.scales[0]) > weights.dims[1]) {
    weights = without_scales(builder, weights);
  }
  op.inputs.push_back(builder.place(weights, order, as_image(weights.dims)));
  for (const Value& scales : weights.scales) {
    op.inputs.push_back(place_scales(builder, scales, with_last(order, {0}),
                                     {per_filter(scales), scales.dims[0]}, dims[1]));
  }
  Value result = fresh_accumulator(builder, image, weights, dims, order, as_image(dims));
  op.output = result.storage->view;
  builder.emit(std::move(op));
  return result;
}

Value pool(Builder& builder, std::string_view function, Value x, const WindowAxes& window_axes) {
  x = without_scales(builder, x);
  Operation op{{.kind = &ops::vector(function)}};
  const Dims dims = slide(builder, x, window_axes, op);
  // A maximum is one of the inputs, so it stays quantised as they are.
  const bool selects = function == "max_pool";
  Value result =
      builder.fresh(dims, channels_last(x.rank()), selects ? x.stored : x.dtype, as_image(dims));
  result.dtype = x.dtype;
  if (selects) result.scale_id = x.scale_id;
  op.output = result.storage->view;
  builder.emit(std::move(op));
  return result;
}

}  // namespace millrace::onnx
