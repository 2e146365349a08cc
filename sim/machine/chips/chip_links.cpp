#include "sim/machine/chips/chip_links.hpp"

#include <algorithm>

namespace millrace {

Parameters ChipLinks::parameters() {
  Parameters list = wires.parameters();
  list.insert(
      list.end(),
      {
          {"channels", param::Count{&channels, 0, most_link_channels},
           "Pairs of DMA engines that send and receive on each link. A long message is cut among "
           "them. 0 is as many as fill the link.",
           KeyRole{KeyScaling::hardware, ideal::Least{}}},
          {"launch", param::Period{&launch, Time{}, 1000_us},
           "What a collective takes before its first message.",
           KeyRole{KeyScaling::delay, ideal::Least{}}},
          {"algorithm", param::Choice{&algorithm, {"auto", "direct", "tree", "ring"}},
           "How collectives exchange their parts. `auto` takes the one that it estimates to be "
           "fastest. `all_to_all` is always direct.",
           no_role},
      });
  return list;
}

std::size_t ChipLinks::channels_for(Bytes message) const {
  return std::min(channels, ceil_div(message.count(), std::max(dma.packet, wires.slice).count()));
}

}  // namespace millrace
