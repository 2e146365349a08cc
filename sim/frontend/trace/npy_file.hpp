#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace millrace {

// Reads the integers of a NumPy .npy file, in row-major order.
std::vector<std::int64_t> read_npy(const std::filesystem::path& path);

}  // namespace millrace
