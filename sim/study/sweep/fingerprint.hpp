#pragma once

#include <filesystem>
#include <string>

namespace millrace {

std::string fingerprint_of_text(std::string_view text);
// The SHA-256 of a file's bytes; empty unless it is a regular file. It is read again only once it
// has changed.
std::string fingerprint_of_file(const std::filesystem::path& path);
// Of the program that is running, even if its file has been replaced since.
const std::string& fingerprint_of_build();

}  // namespace millrace
