#pragma once

#include "sim/frontend/hugging_face/inference.hpp"
#include "sim/frontend/hugging_face/layers/layer_builder.hpp"

namespace millrace {

// Adds the operations of one step, from the input to the head. `number` counts the steps from 0:
// those of a request, or else the iterations.
void add_model_step(LayerBuilder& builder, const Transformer& model, const Inference& run,
                    std::uint64_t number);

}  // namespace millrace
