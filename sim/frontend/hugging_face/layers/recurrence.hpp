#pragma once

#include "sim/frontend/hugging_face/layers/stack.hpp"

namespace millrace {

// Adds a Mamba 2 or gated delta layer, whose result takes the steps of `then`.
View add_recurrence(Stack& stack, const std::string& name, const View& x, const Steps& then);

}  // namespace millrace
