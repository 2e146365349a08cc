#include "sim/config/config.hpp"

namespace millrace {

Parameters SharedMemoryParams::parameters() {
  Parameters list = sram.parameters();
  list.push_back({"ports", param::Count{&ports, 1, 1024},
                  "Fabric ports. Consecutive 4 KiB blocks use consecutive ports."});
  list.push_back({"mode", param::Choice{&mode, {"scratchpad", "cache"}},
                  "A scratchpad holds the tensors placed in it. A cache is refused: it is not "
                  "modelled."});
  return list;
}

void SharedMemoryParams::check() const {
  if (mode == MemoryMode::cache) {
    throw ParameterError("mode", "'cache' is not modelled; use 'scratchpad'");
  }
}

Parameters SystemDmaParams::parameters() {
  return {{"count", param::Count{&count, 0, 1024},
           "DMA engines on the fabric. With none, the cores' engines do their work."}};
}

Parameters CompileParams::parameters() {
  return {
      {"buffers", param::Count{&buffers, 1, 8},
       "Sets of tile buffers in each L1. With 1, a load waits for the tile before it."},
      {"window", param::Count{&window, 1, 1U << 20U},
       "Unfinished copies and tiles that the machine looks ahead over."},
  };
}

Parameter core_count_parameter(std::uint64_t& count) {
  return {"count", param::Count{&count, 1, 1024}, "Cores."};
}

}  // namespace millrace
