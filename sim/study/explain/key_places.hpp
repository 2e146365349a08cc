#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/machine/config.hpp"

namespace millrace {

// One occurrence of a key in a resolved config, with its value there.
struct KeyPlace {
  std::string key;
  std::string value;
};

// Finds each occurrence of `key`. There can be several, since cores have overrides and DMA engines
// have blocks of their own, or none, as for an inherited clock.
std::vector<KeyPlace> places_of(const Config& config, const std::string& key);

// Finds the keys that can set a block's clock. An inherited clock has an empty value.
std::vector<KeyPlace> clock_places_of(const Config& config, const std::string& block,
                                      const std::string& name);

// Makes an engine with its defaults. `kind` may be in any letter case, as a resolved config keeps
// it.
std::unique_ptr<EngineModel> engine_of_kind(const std::string& kind);

}  // namespace millrace
