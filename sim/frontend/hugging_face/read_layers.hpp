#pragma once

#include "sim/frontend/hugging_face/family.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"

namespace millrace {

// Returns the blocks of each layer.
std::vector<std::vector<Block>> read_layers(const Family& family);

}  // namespace millrace
