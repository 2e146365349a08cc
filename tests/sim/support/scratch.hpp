#pragma once

#include <filesystem>
#include <string>

namespace millrace::test {

// This process's own temporary folder. It is removed at exit.
const std::filesystem::path& scratch_folder();

// Returns the path of the file.
std::string write_scratch(const std::string& name, const std::string& content);
// As that, under a name of its own.
std::string scratch_json(const std::string& content);

std::string read_whole(const std::filesystem::path& path);

}  // namespace millrace::test
