#pragma once

#include <string>
#include <vector>

#include "models/kit/stats/traffic.hpp"

namespace millrace {

class Soc;

// A memory or a link, with the live counts that make up its traffic. It is named as in the result.
struct Tap {
  enum class Kind { memory, host_link, requester_port, memory_port };

  Kind kind;
  std::string name;
  double peak_gb_s;
  std::vector<const Traffic*> sources;

  Traffic total() const;
};

std::vector<Tap> link_taps(const Soc& soc);
// The memories, with all L1s as one, and then the links.
std::vector<Tap> all_taps(const Soc& soc);

}  // namespace millrace
