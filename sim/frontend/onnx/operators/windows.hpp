#pragma once

#include "sim/frontend/onnx/operators/operators.hpp"

// What convolutions and pools share. Their operands have batch, channels and spatial axes, as in
// ONNX.
namespace millrace::onnx {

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

// The number of spatial axes. Refuses more than two.
std::size_t sides_of(const Value& x);
// An attribute of `count` numbers, none less than its default.
Dims per_side(const Call& call, std::string_view name, std::size_t count, std::int64_t otherwise);
// From `strides`, `dilations` and `pads` alone.
Sweeps stated_sweeps(const Call& call, const Dims& kernel);
// With `auto_pad`, `ceil_mode` and the pads of a Pad that was folded.
Sweeps sweeps_of(const Call& call, const Dims& kernel);
bool pads_to_same(const Call& call);
void share_padding(const Call& call, std::int64_t total, Sweep& sweep);
// Refuses weights that do not fit the input.
std::int64_t conv_groups(const Call& call, bool is_transposed);

Value convolve(Builder& builder, const Value& x, Value weights, const Sweeps& sweeps,
               std::int64_t groups);
// Adds the call's third input, if it has one.
Value with_bias(const Call& call, const Value& sums);
Value pool(Builder& builder, std::string_view function, Value x, const Sweeps& sweeps);

ValueList lower_conv_transpose(const Call& call);

}  // namespace millrace::onnx
