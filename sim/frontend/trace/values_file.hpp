#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace millrace {

// Reads the integers of a NumPy .npy file, or of text in which blanks, commas or semicolons
// separate them. Titles above the first number are skipped.
std::vector<std::int64_t> read_values_file(const std::filesystem::path& path);

}  // namespace millrace
