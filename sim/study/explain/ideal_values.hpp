#pragma once

#include <string>
#include <vector>

namespace millrace {

// A config key with a value, as --set takes it.
struct KeyValue {
  std::string key;
  std::string value;
};
using KeyValues = std::vector<KeyValue>;

// For each kind of block, the values that lift its limits. What counts a block's cycles needs no
// entry, since its clock shrinks that. A test goes through every config key for one that is
// missing.
namespace ideal_values {

extern const KeyValues engine, core, sram, cache, fabric, engine_ports, dma, dram, pcie, host;
// For a DRAM whose clock has to stay.
extern const KeyValues dram_timings;

}  // namespace ideal_values
}  // namespace millrace
