#pragma once

#include <filesystem>
#include <string>

namespace millrace {

std::string fingerprint_of_text(std::string_view text);
// Returns the SHA-256 of a file's bytes, or empty text unless it is a regular file. A file is read
// again only once it has changed.
std::string fingerprint_of_file(const std::filesystem::path& path);
// Returns the fingerprint of the running program, even if its file has been replaced since.
const std::string& fingerprint_of_build();

}  // namespace millrace
