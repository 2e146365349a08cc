#pragma once

#include <string>
#include <vector>

#include "sim/result/critical_path.hpp"
#include "sim/study/explain/knobs.hpp"

namespace millrace {

// A change to one resource of a machine, or to what its tenants may use of it.
struct WhatIf {
  SocPart part;
  std::string resource;               // This is a config key or, for an ideal part, a block.
  std::vector<std::string> settings;  // These are --set values, on top of the user's own.
  std::string refusal;                // If the config does not allow the change, this says why.
  std::vector<std::string> params;    // These are --param values, which change tenants' caps.
};

// Derives the changes that `explain` tries from a machine's resolved config and its keys' roles.
class Resources {
 public:
  // With `keeps_dram_clock`, no change touches the clock that a trace's time stamps count.
  Resources(std::string config, std::vector<std::string> settings, bool keeps_dram_clock);

  // Makes each block as fast as a config can make it. Where only a run tells which value of a key
  // is best, the block comes once for each.
  std::vector<WhatIf> ideal() const;
  // Doubles each resource, or halves each delay. Details are tried only in the part `in_depth`.
  std::vector<WhatIf> doubled(SocPart in_depth) const;
  // Halves each resource that takes area or pins.
  std::vector<WhatIf> halved() const;

  Config load(const std::vector<std::string>& changes) const;

 private:
  // Chooses among the forms that an ideal resource can take.
  struct IdealForm {
    bool clock_stays;
    bool takes_most;  // An ideal::AtLeast key takes the top of its range.
    bool multiplies;  // An ideal::Times key is multiplied.
  };

  std::vector<std::string> scaled(const Knob& knob, double factor) const;
  std::vector<std::string> idealised(const Knob& knob, IdealForm form) const;
  WhatIf idealised(const Resource& resource, IdealForm form) const;
  WhatIf checked(WhatIf change) const;

  std::string name_;
  std::vector<std::string> settings_;
  bool keeps_dram_clock_;
  Config config_;
  MachineKnobs knobs_;
};

}  // namespace millrace
