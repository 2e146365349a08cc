#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/machine/config.hpp"

namespace millrace {

// A key where it stands in a resolved config, with its value there.
struct KeyPlace {
  std::string key;
  std::string value;
};

// A key can stand in several places, since cores may have overrides, and DMA engines blocks of
// their own. A key that the machine does not have, such as an inherited clock, stands in none.
std::vector<KeyPlace> places_of(const Config& config, const std::string& key);

// The places where a block's clock can be set. An inherited one has an empty value.
std::vector<KeyPlace> clock_places_of(const Config& config, const std::string& block,
                                      const std::string& name);

// An engine with its defaults. A resolved config has the kind as its author spelt it.
std::unique_ptr<EngineModel> engine_of_kind(const std::string& kind);

}  // namespace millrace
