#pragma once

#include <filesystem>

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/hugging_face/quantisation/quantisation.hpp"

namespace millrace {

// Returns the type in which the config says that its model is stored.
DataType stored_dtype(const Node& config);

// Finds the scheme in `config`, which was read from `file`, or in a file beside it.
Quantisation read_quantisation(const std::filesystem::path& file, const Node& config,
                               bool ties_embeddings, GivenParams& given, WorkloadInfo& info);

}  // namespace millrace
