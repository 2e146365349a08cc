#pragma once

#include "sim/frontend/hugging_face/layers/kv_cache.hpp"

namespace millrace {

// Adds multi-head latent attention with its projections. Its result takes the steps of `then`.
View add_latent_attention(Stack& stack, KvCache& cache, const std::string& name, const View& x,
                          const Steps& then);

}  // namespace millrace
