#pragma once

#include <map>

#include "sim/machine/config.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// Config keys with their values, as --set takes them.
using CapacitySettings = std::map<std::string, std::string>;

// Writes a size without a blank, so that a shell takes it as one word.
std::string as_setting(Bytes size);

// Finds settings that double a memory until it has `size` for tensors, keeping its speed if they
// can. Returns none if the memory cannot grow so far.
CapacitySettings settings_to_hold(const Config& config, const MemoryInfo& memory, Bytes size);
CapacitySettings settings_to_hold(const DramParams& dram, Bytes size);

// Returns advice such as "It fits with --set dram.rows=65536".
std::string offer_of(const CapacitySettings& settings);

// Loads `config` again with `settings` on top. Throws InputError if they are not allowed.
Config with_settings(const Config& config, const CapacitySettings& settings);

}  // namespace millrace
