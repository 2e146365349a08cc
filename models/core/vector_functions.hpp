#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace millrace {

enum class VectorForm {
  elementwise,  // inputs are broadcast to the output's shape
  combining,    // as that, and applied once for each input after the first
  rowwise,      // as elementwise, but needs the whole last dimension at once
  window,       // NHWC; combines a window of each channel
  global_window,
  bags,  // sums consecutive rows
};

struct VectorFunction {
  std::string_view name;
  VectorForm form;
  std::size_t min_inputs;
  std::size_t max_inputs;
  // Default lane operations for each element: an assumption, counted from `steps`.
  std::uint64_t passes;
  std::string_view steps;
};

inline constexpr auto vector_functions = std::to_array<VectorFunction>({
    {"add", VectorForm::combining, 2, 8, 1, "add"},
    {"sub", VectorForm::combining, 2, 2, 1, "subtract"},
    {"mul", VectorForm::combining, 2, 8, 1, "multiply"},
    {"div", VectorForm::combining, 2, 2, 2, "reciprocal, multiply"},
    {"relu", VectorForm::elementwise, 1, 1, 1, "maximum"},
    {"clip", VectorForm::elementwise, 1, 1, 2, "maximum, minimum"},
    {"cast", VectorForm::elementwise, 1, 1, 1, "convert"},
    {"requantize", VectorForm::elementwise, 1, 3, 3, "multiply, add, convert"},
    {"batch_norm", VectorForm::elementwise, 1, 5, 2, "multiply, add"},
    {"sigmoid", VectorForm::elementwise, 1, 1, 3, "exponential, add, reciprocal"},
    {"tanh", VectorForm::elementwise, 1, 1, 5, "multiply, sigmoid, multiply-add"},
    {"silu", VectorForm::elementwise, 1, 1, 4, "sigmoid, multiply"},
    {"gelu", VectorForm::elementwise, 1, 1, 5, "multiply, sigmoid, multiply"},
    {"softmax", VectorForm::rowwise, 1, 1, 5, "maximum, subtract, exponential, sum, multiply"},
    {"layer_norm", VectorForm::rowwise, 1, 3, 5,
     "sum, subtract, sum of squares, multiply, multiply-add"},
    {"rms_norm", VectorForm::rowwise, 1, 2, 3, "sum of squares, multiply, multiply"},
    {"max_pool", VectorForm::window, 1, 1, 1, "maximum, for each tap"},
    {"avg_pool", VectorForm::window, 1, 1, 1, "multiply-add, for each tap"},
    {"global_avg_pool", VectorForm::global_window, 1, 1, 1, "multiply-add, for each input"},
    {"sum_rows", VectorForm::bags, 1, 2, 1, "add, for each input"},
});

// Null if there is none of that name.
constexpr const VectorFunction* find_vector_function(std::string_view name) {
  for (const VectorFunction& function : vector_functions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace millrace
