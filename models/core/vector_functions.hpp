#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace millrace {

enum class VectorForm {
  elementwise,  // Inputs are broadcast to the output's shape.
  combining,    // This is elementwise, and is applied once for each input after the first.
  rowwise,      // This is elementwise, but needs the whole last dimension at once.
  window,       // This combines a window of each channel of an NHWC tensor.
  global_window,
  bags,      // This sums consecutive rows, as an embedding bag does.
  reducing,  // This combines along the dimensions in which the output has one element.
  permuting,
};

struct VectorFunction {
  std::string_view name;
  VectorForm form;
  std::size_t min_inputs;
  std::size_t max_inputs;
  // The default lane operations for each element. They are an assumption, counted from `steps`.
  std::uint64_t passes;
  std::string_view steps;
};

inline constexpr auto vector_functions = std::to_array<VectorFunction>({
    {"add", VectorForm::combining, 2, 8, 1, "add"},
    {"sub", VectorForm::combining, 2, 2, 1, "subtract"},
    {"mul", VectorForm::combining, 2, 8, 1, "multiply"},
    {"div", VectorForm::combining, 2, 2, 2, "reciprocal, multiply"},
    {"max", VectorForm::combining, 2, 8, 1, "maximum"},
    {"min", VectorForm::combining, 2, 8, 1, "minimum"},
    {"pow", VectorForm::combining, 2, 2, 3, "logarithm, multiply, exponential"},
    {"compare", VectorForm::combining, 2, 2, 1, "compare, or a logical operation"},
    {"select", VectorForm::combining, 2, 3, 1, "mask, for each choice"},
    {"broadcast", VectorForm::combining, 1, 1, 1, "move"},
    {"relu", VectorForm::elementwise, 1, 1, 1, "maximum"},
    {"clip", VectorForm::elementwise, 1, 1, 2, "maximum, minimum"},
    {"cast", VectorForm::elementwise, 1, 1, 1, "convert"},
    {"requantize", VectorForm::elementwise, 1, 3, 3, "multiply, add, convert"},
    {"batch_norm", VectorForm::elementwise, 1, 5, 2, "multiply, add"},
    {"neg", VectorForm::elementwise, 1, 1, 1, "subtract"},
    {"abs", VectorForm::elementwise, 1, 1, 1, "clear the sign"},
    {"round", VectorForm::elementwise, 1, 1, 1, "round"},
    {"exp", VectorForm::elementwise, 1, 1, 1, "exponential"},
    {"log", VectorForm::elementwise, 1, 1, 1, "logarithm"},
    {"sqrt", VectorForm::elementwise, 1, 1, 1, "square root"},
    {"reciprocal", VectorForm::elementwise, 1, 1, 1, "reciprocal"},
    {"sin", VectorForm::elementwise, 1, 1, 2, "reduce the range, look up"},
    {"erf", VectorForm::elementwise, 1, 1, 5, "as tanh"},
    {"leaky_relu", VectorForm::elementwise, 1, 2, 2, "multiply, maximum"},
    {"hard_sigmoid", VectorForm::elementwise, 1, 1, 3, "multiply-add, maximum, minimum"},
    {"hard_swish", VectorForm::elementwise, 1, 1, 4, "hard sigmoid, multiply"},
    {"rope", VectorForm::elementwise, 1, 3, 2, "multiply, multiply-add"},
    {"sgd", VectorForm::elementwise, 2, 2, 1, "multiply-add"},
    {"sigmoid", VectorForm::elementwise, 1, 1, 3, "exponential, add, reciprocal"},
    {"tanh", VectorForm::elementwise, 1, 1, 5, "multiply, sigmoid, multiply-add"},
    {"silu", VectorForm::elementwise, 1, 1, 4, "sigmoid, multiply"},
    {"gelu", VectorForm::elementwise, 1, 1, 5, "multiply, sigmoid, multiply"},
    {"softmax", VectorForm::rowwise, 1, 1, 5, "maximum, subtract, exponential, sum, multiply"},
    {"layer_norm", VectorForm::rowwise, 1, 3, 5,
     "sum, subtract, sum of squares, multiply, multiply-add"},
    {"rms_norm", VectorForm::rowwise, 1, 2, 3, "sum of squares, multiply, multiply"},
    {"lrn", VectorForm::rowwise, 1, 1, 7, "square, running sum, power, multiply"},
    {"softmax_grad", VectorForm::rowwise, 2, 2, 3, "sum of products, subtract, multiply"},
    {"max_pool", VectorForm::window, 1, 1, 1, "maximum, for each tap"},
    {"avg_pool", VectorForm::window, 1, 1, 1, "multiply-add, for each tap"},
    {"global_avg_pool", VectorForm::global_window, 1, 1, 1, "multiply-add, for each input"},
    {"sum_rows", VectorForm::bags, 1, 2, 1, "add, for each input"},
    {"reduce_sum", VectorForm::reducing, 1, 1, 1, "add, for each input"},
    {"reduce_mean", VectorForm::reducing, 1, 1, 1, "multiply-add, for each input"},
    {"reduce_max", VectorForm::reducing, 1, 1, 1, "maximum, for each input"},
    {"transpose", VectorForm::permuting, 1, 1, 1, "move"},
});

// Returns null if no function has that name.
constexpr const VectorFunction* find_vector_function(std::string_view name) {
  for (const VectorFunction& function : vector_functions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace millrace
