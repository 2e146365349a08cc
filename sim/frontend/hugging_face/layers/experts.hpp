#pragma once

#include "sim/frontend/hugging_face/layers/stack.hpp"

namespace millrace {

// Adds a mixture of experts, whose result takes the steps of `then`. `number` counts the layers
// with experts before it.
View add_experts(Stack& stack, const std::string& name, const View& x, std::uint64_t number,
                 Steps then);

}  // namespace millrace
