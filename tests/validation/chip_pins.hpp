#pragma once

#include <filesystem>
#include <string>

#include "sim/study/fit/validation.hpp"

namespace millrace::test {

// The comparison as the chip's pins record it, without any run. Throws InputError if a row has
// none.
Validation pinned_validation(const Measurements& chip);
void write_pins(const std::filesystem::path& file, const Validation& chip);

// Returns a line for each row that has moved from its pin.
std::string moved_rows(const Validation& pinned, const Validation& found);

}  // namespace millrace::test
