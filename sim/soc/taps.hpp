#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/kit/stats/traffic.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

class Soc;
struct Tally;

// A memory or a link, with the live counts that make up its traffic. It is named as in the result.
struct Tap {
  std::string name;
  std::optional<LinkKind> link;  // none for a memory
  double peak_gb_s;
  std::vector<const Traffic*> sources;

  Traffic total() const;
};

Tap tap_of(const Soc& soc, const LinkInfo& link);
// Taps the memories, with all L1s as one, and then the links.
std::vector<Tap> all_taps(const Soc& soc);
// The traffic that a tally has for each of those.
std::vector<Traffic> traffic_by_tap(const Soc& soc, const Tally& tally);

}  // namespace millrace
