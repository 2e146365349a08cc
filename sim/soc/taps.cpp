#include "sim/soc/taps.hpp"

#include "models/cache/cache.hpp"
#include "sim/soc/soc.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {

Traffic Tap::total() const {
  Traffic sum;
  for (const Traffic* source : sources) sum.merge(*source);
  return sum;
}

Tap tap_of(const Soc& soc, const LinkInfo& link) {
  const auto sources = [&]() -> std::vector<const Traffic*> {
    if (link.kind == LinkKind::host) return {&soc.pcie()->traffic()};
    if (link.kind == LinkKind::requester_port) return soc.fabric().input_traffic(link.index);
    return soc.fabric().output_traffic(link.index, link.port);
  };
  return {link.name, link.kind, link.peak_gb_s, sources()};
}

std::vector<Tap> all_taps(const Soc& soc) {
  const MemoryMap& map = soc.memory_map();
  std::vector<Tap> taps;
  for (MemoryId id = 0; id < map.size(); ++id) {
    if (id <= map.l1_of(0)) taps.push_back({.name = map[id].group(), .peak_gb_s = 0});
    Tap& tap = taps.back();
    tap.peak_gb_s += soc.memory(id).peak_gb_s();
    if (id == map.link()) tap = {tap.name, LinkKind::chips, soc.config().links->wires.peak_gb_s()};
    tap.sources.push_back(&soc.memory(id).traffic());
    if (id == soc.topology().cache()) tap.sources.push_back(&soc.cache()->traffic());
  }
  for (const LinkInfo& link : soc.topology().links()) taps.push_back(tap_of(soc, link));
  return taps;
}

std::vector<Traffic> traffic_by_tap(const Soc& soc, const Tally& tally) {
  const MemoryId first_l1 = soc.memory_map().l1_of(0);
  std::vector<Traffic> all(first_l1 + 1);
  for (MemoryId id = 0; id < tally.memories.size(); ++id)
    all[std::min(id, first_l1)].merge(tally.memories[id].traffic);
  all.insert(all.end(), tally.links.begin(), tally.links.end());
  return all;
}

}  // namespace millrace
