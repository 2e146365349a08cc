#include "models/link/link_params.hpp"

#include <algorithm>

namespace millrace {

Parameters LinkParams::parameters() {
  return {
      {"topology", param::Choice{&topology, {"switch", "ring", "full", "pcie"}},
       "One link from each chip to a switch, a link to each of its two neighbours, or a link to "
       "every other chip. With `pcie`, that link's wires lead to the switch, and set `bandwidth`, "
       "`payload` and `overhead`. That is the default on a machine with PCIe, unless one of those "
       "is given.",
       no_role},
      {"bandwidth", param::Rate{&bandwidth, Bandwidth{1'000'000}, 100'000_GBps},
       "A chip's rate each way, which its links share equally.",
       KeyRole{KeyScaling::hardware, ideal::Most{}}},
      {"latency", param::Period{&latency, Time{}, 1000_us},
       "From one chip to another. On a ring, each hop takes it.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      {"payload", param::Size{&payload, 8_B, 64_KiB}, "The most data in one packet on a link.",
       no_role},
      {"overhead", param::Size{&overhead, 0_B, 4_KiB}, "What each such packet takes besides.",
       KeyRole{.ideal = ideal::Least{}}},
      {"credits", param::Size{&credits, 0_B, 1_GiB},
       "The receiver's room for each channel of each sender. 0 is 128 KiB more than a link carries "
       "in two of the longest round trips, and two slices.",
       KeyRole{KeyScaling::detail, ideal::Most{}}},
      {"slice", param::Size{&slice, 0_B, largest_link_slice},
       "A receiver learns of a channel's data only once so much has arrived, or the message has "
       "ended. A message takes no more channels than it has slices. With 0, it learns of each "
       "packet.",
       KeyRole{.ideal = ideal::Least{}}},
  };
}

std::size_t LinkRoutes::links() const {
  if (params_.topology == LinkTopology::full) return chips_ - 1;
  return params_.topology == LinkTopology::ring && chips_ > 2 ? 2 : 1;
}

std::size_t LinkRoutes::link_of(std::size_t distance) const {
  if (params_.topology == LinkTopology::full) return distance - 1;
  return params_.topology == LinkTopology::ring && 2 * distance > chips_ ? 1 : 0;
}

std::size_t LinkRoutes::hops(std::size_t distance) const {
  return params_.topology == LinkTopology::ring ? std::min(distance, chips_ - distance) : 1;
}

Bytes LinkRoutes::credits() const {
  if (params_.credits != 0_B) return params_.credits;
  const Time round_trip = params_.latency * (2 * hops(chips_ / 2));
  return 128_KiB + params_.slice * 2 +
         Bytes{scale_up(link_rate().count(), 2 * round_trip.count(), picoseconds_per_second)};
}

}  // namespace millrace
