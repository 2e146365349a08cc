#pragma once

#include <cstddef>
#include <cstdint>

#include "models/dma/dma_params.hpp"
#include "models/link/link_params.hpp"

namespace millrace {

enum class CollectiveAlgorithm { automatic, direct, tree, ring };

// The config's `interconnect`: the links between chips, and each chip's engines for them.
struct ChipLinks {
  LinkParams wires;
  DmaParams dma;
  std::uint64_t channels = 0;  // It is settled once the config is read.
  Time launch;
  CollectiveAlgorithm algorithm = CollectiveAlgorithm::automatic;

  // This estimates what one engine moves. It is set once the config is read.
  double engine_gb_s = 0;

  Parameters parameters();
  // A message is cut evenly among so many channels.
  std::size_t channels_for(Bytes message) const;
};

// Each channel of each link has a DMA engine that sends, and then one that receives.
inline std::size_t link_engine(const ChipLinks& links, std::size_t link, std::size_t channel,
                               bool receives) {
  return 2 * (link * links.channels + channel) + (receives ? 1 : 0);
}

}  // namespace millrace
