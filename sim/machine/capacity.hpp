#pragma once

#include <map>

#include "sim/machine/config.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// Config keys with their values, as --set takes them.
using CapacitySettings = std::map<std::string, std::string>;

// Without a blank, so that a shell takes it as one word.
std::string as_setting(Bytes size);

// What doubles a memory until it has `size` for tensors, and leaves its speed as it is if it can.
CapacitySettings settings_to_hold(const Config& config, const MemoryInfo& memory, Bytes size);
CapacitySettings settings_to_hold(const DramParams& dram, Bytes size);

// "It fits with --set dram.rows=65536"
std::string offer_of(const CapacitySettings& settings);

// `config` as it would have been loaded with these too. Throws InputError if they are not allowed.
Config with_settings(const Config& config, const CapacitySettings& settings);

}  // namespace millrace
