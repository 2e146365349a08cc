#pragma once

#include "sim/frontend/onnx/operators/operators.hpp"

// Convolutions and pools share these helpers. Their operands have batch, channels and spatial axes,
// as in ONNX.
namespace millrace::onnx {

// Says how a window moves along one spatial axis. A negative pad leaves some of the input out.
struct WindowAxis {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;

  std::int64_t effective_kernel() const { return (kernel - 1) * dilation + 1; }
};
using WindowAxes = std::vector<WindowAxis>;

// Returns the number of spatial axes. Refuses more than two.
std::size_t sides_of(const Value& x);
// Reads an attribute of `count` numbers, none of which may be less than the default.
Dims per_side(const Call& call, std::string_view name, std::size_t count, std::int64_t otherwise);
// Reads the window from `strides`, `dilations` and `pads` alone.
WindowAxes stated_window(const Call& call, const Dims& kernel);
// Reads the window, and applies `auto_pad`, `ceil_mode` and the pads of a folded Pad.
WindowAxes window_of(const Call& call, const Dims& kernel);
bool pads_to_same(const Call& call);
void share_padding(const Call& call, std::int64_t total, WindowAxis& window_axis);
// Returns the `group` attribute. Refuses weights that do not fit the input.
std::int64_t conv_groups(const Call& call, bool is_transposed);

Value convolve(Builder& builder, const Value& x, Value weights, const WindowAxes& window_axes,
               std::int64_t groups);
// Adds the call's third input, if it has one.
Value with_bias(const Call& call, const Value& sums);
Value pool(Builder& builder, std::string_view function, Value x, const WindowAxes& window_axes);

ValueList lower_conv_transpose(const Call& call);

}  // namespace millrace::onnx
