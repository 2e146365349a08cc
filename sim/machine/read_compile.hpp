#pragma once

#include "sim/machine/block_reader.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Reads the `compile` block. `config` must already have its cores and memories.
CompileParams read_compile(const Node& block, const Config& config, BlockReader& reader);

// Sets the choices that `block` gives, and checks them against the machine.
void apply_choices(const Node& block, const Config& config, Choices& choices);

}  // namespace millrace
