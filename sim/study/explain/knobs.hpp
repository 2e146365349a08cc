#pragma once

#include <string>
#include <vector>

#include "sim/machine/config.hpp"
#include "sim/result/causes.hpp"

namespace millrace {

// A config key that has a role in the machine's speed.
struct Knob {
  SocPart part;
  std::string block;  // The key stands in this block of a config.
  std::string name;   // This is the key within its block.
  KeyRole role;
  bool is_clock;
  std::string least, most;  // These are the ends of its range, as --set takes them.

  std::string key() const { return block + "." + name; }
};

// A resource is made ideal as a whole. It is a block of the config, or all engines.
struct Resource {
  SocPart part;
  std::string name;
  std::vector<Knob> knobs;  // These knobs have an ideal value, and are set in this order.
};

// The knobs of one machine, gathered from the declarations of its blocks' parameters.
struct MachineKnobs {
  std::vector<Knob> scalable;       // They are tried in this order.
  std::vector<Resource> resources;  // They are sorted by part.
};

MachineKnobs knobs_of(const Config& config);

}  // namespace millrace
