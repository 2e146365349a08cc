#pragma once

#include <cstddef>
#include <vector>

#include "sim/machine/chips/parallelism.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Which chips are simulated, and which of them stands for each of the others.
class ChipChoice {
 public:
  ChipChoice(const Config& config, const Parallelism& parallelism, bool simulates_all)
      : span_(simulates_all ? config.chips : parallelism.pipeline_size()) {
    // On a ring, the chips at the ends of a smaller group have longer ways than the others.
    const bool is_uneven = config.links && config.links->wires.topology == LinkTopology::ring &&
                           parallelism.group != config.chips &&
                           (parallelism.group > 2 || parallelism.stages > 1);
    if (!simulates_all && !parallelism.ranks_differ && !is_uneven) alike_ = parallelism.group;
  }

  // So many consecutive chips are simulated as one.
  std::size_t alike() const { return alike_; }
  std::size_t simulated() const { return span_ / alike_; }
  // The number of the chip that is simulated at this index.
  std::size_t chip_at(std::size_t index) const { return index * alike_; }
  std::size_t index_for(std::size_t chip) const { return chip % span_ / alike_; }

 private:
  std::size_t span_;  // Later chips repeat the first so many.
  std::size_t alike_ = 1;
};

}  // namespace millrace
