#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/io/json/node.hpp"

namespace millrace {

// Cuts a key such as "cores.l1.size" at its dots.
std::vector<std::string> split_key(const std::string& dotted);

// Lays a config file over those that it extends, with the --set flags on top of all. In the result
// a removed key is null, and an error in a value is reported at the layer that gave it.
Node merge_layers(const std::filesystem::path& file, const std::vector<std::string>& settings);

// Names the preset that a config is, or else the nearest one that it extends. A pipe has none,
// since it cannot be read again.
std::optional<std::string> preset_under(const std::string& config);

// Returns `base` with a --set flag on top.
Node with_setting(const Node& base, const std::string& setting);

// Returns `base` with `patch` laid over it. Errors in the result are reported at the patch.
Node patched(const Node& base, const Node& patch);

}  // namespace millrace
