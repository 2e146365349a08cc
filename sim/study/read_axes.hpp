#pragma once

#include <filesystem>

#include "sim/study/study.hpp"

namespace millrace {

// Reads the members of an object as settings, without resolving any path.
Settings read_settings(const Node& object);

// Fills in `fixed` and `axes`. Paths in the document are relative to `folder`.
void read_axes(const Node& document, const std::filesystem::path& folder, Study& study);

}  // namespace millrace
