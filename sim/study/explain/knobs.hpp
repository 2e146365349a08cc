#pragma once

#include <string>
#include <vector>

#include "sim/machine/config.hpp"
#include "sim/result/causes.hpp"

namespace millrace {

// A config key that has a role in the machine's speed.
struct Knob {
  SocPart part;
  std::string block;  // where it stands in a config
  std::string name;   // within that block
  KeyRole role;
  bool is_clock;
  std::string least, most;  // the ends of its range, as --set takes them

  std::string key() const { return block + "." + name; }
};

// What is made ideal at once: a block of the config, or all engines.
struct Resource {
  SocPart part;
  std::string name;
  std::vector<Knob> knobs;  // those that have an ideal, in the order in which they are set
};

// The knobs of one machine, gathered from the declarations of its blocks' parameters.
struct MachineKnobs {
  std::vector<Knob> scalable;       // in the order in which they are tried
  std::vector<Resource> resources;  // in the order of their parts
};

MachineKnobs knobs_of(const Config& config);

}  // namespace millrace
