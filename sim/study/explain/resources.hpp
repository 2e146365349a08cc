#pragma once

#include <string>
#include <vector>

#include "sim/machine/config.hpp"
#include "sim/result/critical_path.hpp"
#include "sim/study/explain/ideal_values.hpp"

namespace millrace {

// A change to one resource of a machine.
struct WhatIf {
  SocPart part;
  std::string resource;               // a config key, or for an ideal part its block
  std::vector<std::string> settings;  // as --set takes them, on top of the user's own
  std::string refusal;                // why the config does not allow it, if so
};

// The changes that `explain` tries, made from a machine's resolved config.
class Resources {
 public:
  // With `keeps_dram_clock`, no change touches the clock that a trace's time stamps count.
  Resources(std::string config, std::vector<std::string> settings, bool keeps_dram_clock);

  // Each block as fast as a config can make it. Where only a run tells which value of a key is
  // best, the block comes once for each.
  std::vector<WhatIf> ideal() const;
  // Each resource doubled, or each delay halved. Queues and the like only for the part `in_depth`.
  std::vector<WhatIf> doubled(SocPart in_depth) const;
  // Each resource that takes area or pins, halved.
  std::vector<WhatIf> halved() const;

  Config load(const std::vector<std::string>& changes) const;

 private:
  enum class Kind { amount, delay, generation };
  enum class Rank { hardware, speed, detail };
  struct Knob {
    SocPart part;
    std::string key;
    Rank rank = Rank::hardware;
    Kind kind = Kind::amount;
  };
  // A key where it stands: cores may have overrides, and DMA engines blocks of their own.
  using Place = KeyValue;

  std::vector<Knob> knobs() const;
  void add_engine_knobs(std::vector<Knob>& knobs) const;
  std::vector<Place> places_of(const std::string& key) const;
  std::vector<std::string> scaled(const Knob& knob, double factor) const;
  std::vector<std::string> fixed(const std::string& block, const KeyValues& values) const;
  std::vector<std::string> raised(const std::string& key, const std::string& least) const;
  WhatIf ideal_dram() const;
  WhatIf checked(WhatIf change) const;
  WhatIf with_dram_period(const WhatIf& change) const;

  std::string name_;
  std::vector<std::string> settings_;
  bool keeps_dram_clock_;
  Config config_;
};

}  // namespace millrace
