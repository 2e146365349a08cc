#pragma once

#include <filesystem>

#include "sim/frontend/trace/scope.hpp"

namespace millrace {

// Reads one member of `tensors`. Files that it names are relative to `folder`.
std::shared_ptr<Tensor> read_tensor(const Node& node, const Scope& scope,
                                    const std::filesystem::path& folder);

}  // namespace millrace
