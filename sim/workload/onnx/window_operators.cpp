#include <algorithm>
#include <numeric>

#include "sim/workload/onnx/operators.hpp"

namespace millrace::onnx {
namespace {

// How a window moves along one spatial axis. A negative pad leaves some of the input out.
struct Sweep {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;

  std::int64_t reach() const { return (kernel - 1) * dilation + 1; }
};
using Sweeps = std::vector<Sweep>;

constexpr std::int64_t most_taps = 1 << 24;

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

Sweeps stated_sweeps(const Call& call, const Dims& kernel) {
  const std::size_t sides = kernel.size();
  const Dims strides = per_side(call, "strides", sides, 1);
  const Dims dilations = per_side(call, "dilations", sides, 1);
  const Dims pads = per_side(call, "pads", 2 * sides, 0);
  if (count_of(kernel) > most_taps) refuse("the kernel {} is too large", text_of(kernel));
  Sweeps sweeps;
  for (std::size_t i = 0; i < sides; ++i) {
    sweeps.push_back({kernel[i], strides[i], dilations[i], pads[i], pads[sides + i]});
  }
  return sweeps;
}

bool pads_to_same(const Call& call) {
  const std::string mode = call.text("auto_pad", "NOTSET");
  if (mode == "NOTSET" || mode == "VALID") return false;
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") return true;
  refuse("'auto_pad' is '{}'; expected NOTSET, VALID, SAME_UPPER or SAME_LOWER", mode);
}

void share_padding(const Call& call, std::int64_t total, Sweep& sweep) {
  sweep.before = call.text("auto_pad") == "SAME_UPPER" ? total / 2 : total - total / 2;
  sweep.after = total - sweep.before;
}

Sweeps sweeps_of(const Call& call, const Dims& kernel) {
  Sweeps sweeps = stated_sweeps(call, kernel);
  const Dims folded = per_side(call, folded_pads, 2 * kernel.size(), 0);
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    Sweep& sweep = sweeps[i];
    const std::int64_t extent = call.input(0).dims[2 + i] + folded[i] + folded[sweeps.size() + i];
    const auto beyond = [&](std::int64_t steps) {
      return std::max<std::int64_t>(steps * sweep.stride + sweep.reach() - extent - sweep.before,
                                    0);
    };
    if (pads_to_same(call)) {
      sweep.before = 0;
      share_padding(call, beyond(divide_up(extent, sweep.stride) - 1), sweep);
    } else if (call.integer("ceil_mode", 0) != 0) {
      // The last window may run over the end, but must start before the padding there.
      sweep.after = beyond(
          std::min(divide_up(extent + sweep.before + sweep.after - sweep.reach(), sweep.stride),
                   (extent + sweep.before - 1) / sweep.stride));
    }
    sweep.before += folded[i];
    sweep.after += folded[sweeps.size() + i];
  }
  return sweeps;
}

// From N, C and the spatial extents. A line is an image of one row.
Dims as_image(const Dims& dims) {
  return {dims[0], dims.size() == 4 ? dims[2] : 1, dims.back(), dims[1]};
}

// Gives `op` its window and its input, and returns the shape of its result.
Dims slide(Builder& builder, Value x, const Sweeps& sweeps, Operation& op) {
  Dims dims = x.dims;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    const Sweep& sweep = sweeps[i];
    const std::int64_t padded = dims[2 + i] + sweep.before + sweep.after;
    if (padded < sweep.reach()) {
      refuse("the kernel spans {}, more than the {} of the padded input", sweep.reach(), padded);
    }
    dims[2 + i] = (padded - sweep.reach()) / sweep.stride + 1;
    const std::int64_t before = std::max<std::int64_t>(sweep.before, 0);
    const std::int64_t after = std::max<std::int64_t>(sweep.after, 0);
    x = slice(builder, x, 2 + i, before - sweep.before, padded - before - after);
    const std::size_t side = i + 2 - sweeps.size();
    op.window.kernel[side] = sweep.kernel;
    op.window.stride[side] = sweep.stride;
    op.window.dilation[side] = sweep.dilation;
    op.window.pad_before[side] = before;
    op.window.pad_after[side] = after;
  }
  op.inputs = {builder.place(x, channels_last(x.rank()), as_image(x.dims))};
  return dims;
}

Value convolve(Builder& builder, const Value& x, const Value& weights, const Sweeps& sweeps,
               std::int64_t groups) {
  Operation op{.kind = OpKind::conv, .groups = static_cast<std::uint64_t>(groups)};
  Dims dims = slide(builder, x, sweeps, op);
  dims[1] = weights.dims[0];
  const Dims order = channels_last(x.rank());
  op.inputs.push_back(builder.place(weights, order, as_image(weights.dims)));
  Value result = fresh_sums(builder, x, weights, dims, order, as_image(dims));
  op.output = result.storage->view;
  builder.emit(std::move(op));
  return result;
}

std::int64_t group_count(const Call& call, bool is_transposed) {
  const Value& x = call.input(0);
  const Value& weights = call.input(1);
  const std::int64_t groups = call.integer("group", 1);
  if (weights.rank() != sides_of(x) + 2 || weights.count() == 0 || groups < 1 ||
      weights.dims[0] % groups != 0 ||
      x.dims[1] != (is_transposed ? weights.dims[0] : weights.dims[1] * groups)) {
    refuse("the weights {} in {} groups do not fit the input {}", text_of(weights.dims), groups,
           text_of(x.dims));
  }
  return groups;
}

Value with_bias(const Call& call, const Value& sums) {
  if (call.has_input(2)) {
    return add_bias(call.builder, sums, per_channel(call.builder, call.input(2), sums));
  }
  return sums;
}

ValueList lower_conv(const Call& call) {
  const std::int64_t groups = group_count(call, false);
  const Value& weights = call.input(1);
  return {with_bias(call, convolve(call.builder, call.input(0), weights,
                                   sweeps_of(call, part(weights.dims, 2)), groups))};
}

// The outputs of a transposed convolution whose position is `phase` modulo the stride are an
// ordinary convolution with some of the taps. Null if none reaches them.
std::optional<Sweep> sweep_of_phase(const Sweep& whole, std::int64_t phase, std::int64_t inputs,
                                    std::int64_t outputs) {
  Sweep sweep{.kernel = 0, .dilation = whole.dilation / std::gcd(whole.dilation, whole.stride)};
  for (std::int64_t tap = 0; tap < whole.kernel; ++tap) {
    const std::int64_t distance = tap * whole.dilation - phase - whole.before;
    if (distance % whole.stride != 0) continue;
    ++sweep.kernel;
    sweep.before = distance / whole.stride;
  }
  sweep.after = outputs + sweep.reach() - 1 - inputs - sweep.before;
  if (sweep.kernel == 0 || -sweep.before >= inputs || -sweep.after >= inputs) return std::nullopt;
  return sweep;
}

Dims transposed_dims(const Call& call, Sweeps& sweeps, std::int64_t groups) {
  const Dims extra = per_side(call, "output_padding", sweeps.size(), 0);
  const Dims stated = call.list("output_shape");
  Dims dims = call.input(0).dims;
  dims[1] = call.input(1).dims[1] * groups;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    Sweep& sweep = sweeps[i];
    const std::int64_t spread = count_of({dims[2 + i], sweep.stride});
    const std::int64_t full = spread - sweep.stride + sweep.reach() + extra[i];
    if (!stated.empty()) {
      share_padding(call, full - stated.at(stated.size() - sweeps.size() + i), sweep);
    } else if (pads_to_same(call)) {
      share_padding(call, full - spread, sweep);
    }
    dims[2 + i] = full - sweep.before - sweep.after;
  }
  return dims;
}

ValueList lower_conv_transpose(const Call& call) {
  Builder& builder = call.builder;
  const std::int64_t groups = group_count(call, true);
  const Value x = builder.arranged(call.input(0), channels_last(call.input(0).rank()));
  const Value& weights = call.input(1);
  Sweeps sweeps = stated_sweeps(call, part(weights.dims, 2));
  const Dims dims = transposed_dims(call, sweeps, groups);
  const Value result = fresh_sums(builder, x, weights, dims, x.order);
  Dims phases;
  for (std::size_t i = 0; i < sweeps.size(); ++i)
    phases.push_back(std::min(sweeps[i].stride, dims[2 + i]));
  if (count_of(phases) > most_numbers) refuse("its strides are too large");
  const Value filters = transpose(
      reshape(builder, weights,
              {groups, x.dims[1] / groups, weights.dims[1], count_of(part(weights.dims, 2))}),
      {0, 2, 1, 3});
  std::int64_t taps_used = 0;
  for (std::int64_t number = 0; number < count_of(phases); ++number) {
    Value place = result;
    Sweeps own;
    Dims kernel;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      const std::int64_t phase = number / count_of(part(phases, i + 1)) % phases[i];
      const std::int64_t count = divide_up(dims[2 + i] - phase, sweeps[i].stride);
      place = slice(builder, place, 2 + i, phase, count, sweeps[i].stride);
      if (const auto sweep = sweep_of_phase(sweeps[i], phase, x.dims[2 + i], count)) {
        kernel.push_back(own.emplace_back(*sweep).kernel);
      }
    }
    if (own.size() < sweeps.size()) {
      fill(builder, place);
      continue;
    }
    const Value taps = slice(builder, filters, 3, taps_used, count_of(kernel));
    taps_used += count_of(kernel);
    const Value used = reshape(builder, taps, joined({dims[1], x.dims[1] / groups}, kernel));
    paste(builder, with_bias(call, convolve(builder, x, used, own, groups)), place);
  }
  return {result};
}

ValueList lower_pool(const Call& call, std::string_view function) {
  const Value& x = call.input(0);
  call.integer("kernel_shape");
  Operation op{.kind = OpKind::vector, .function = find_vector_function(function)};
  const Dims dims =
      slide(call.builder, x, sweeps_of(call, per_side(call, "kernel_shape", sides_of(x), 1)), op);
  // A maximum is one of the inputs, so it stays quantised as they are.
  const bool selects = function == "max_pool";
  Value result = call.builder.fresh(dims, channels_last(x.rank()), selects ? x.stored : x.dtype,
                                    as_image(dims));
  result.dtype = x.dtype;
  if (selects) result.scale = x.scale;
  op.output = result.storage->view;
  call.builder.emit(std::move(op));
  return {result};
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
