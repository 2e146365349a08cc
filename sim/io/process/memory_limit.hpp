#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "models/kit/base/units.hpp"

namespace millrace {

// Returns nothing if this process may take so many bytes. Otherwise it names the lowest of its
// limits: "about 5.25 GB of memory, more than the 2.05 GB that `ulimit -v` allows". The limits
// are the computer's memory with its swap, the process's own, and those of its control groups.
std::optional<std::string> memory_shortfall(double bytes);

// Returns the lowest memory limit of the process's control groups, of version 1 or 2, and of their
// parents. `root` is the folder that holds `proc` and `sys`.
std::optional<Bytes> control_group_limit(const std::filesystem::path& root = "/");

}  // namespace millrace
