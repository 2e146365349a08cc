#pragma once

#include <filesystem>

#include "sim/ir/workload.hpp"

namespace millrace {

std::unique_ptr<Workload> read_onnx(const std::filesystem::path& file,
                                    const std::vector<std::string>& params);

}  // namespace millrace
