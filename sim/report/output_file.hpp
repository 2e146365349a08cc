#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace millrace {

// Throws InputError now if write_file() could not even begin, so that no run is wasted.
void check_writable(const std::filesystem::path& path);

// Replaces the file whole or not at all. "-" is standard output.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace millrace
