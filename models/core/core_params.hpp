#pragma once

#include "models/core/engine_model.hpp"
#include "models/core/engine_ports.hpp"
#include "models/core/engine_rules.hpp"
#include "models/core/load_cache.hpp"
#include "models/dma/dma_params.hpp"
#include "models/sram/sram_params.hpp"

namespace millrace {

struct NamedEngine {
  std::string name;
  std::shared_ptr<const EngineModel> model;
  EngineRules rules;
  EnginePorts ports;
};

struct CoreParams {
  Clock clock;
  std::uint64_t queue = 32;
  bool reaches_other_l1 = false;
  Bytes load_cache;
  SramParams l1;
  DmaParams dma;
  std::vector<NamedEngine> engines;

  // Returns only the core's own parameters; its parts declare theirs.
  Parameters parameters() {
    return {
        {"clock", param::Frequency{&clock}, "The core's clock, and the default of every other.",
         no_role},
        {"queue", param::Count{&queue, 1, 65536},
         "Commands that the core holds, waiting or running. With 1, nothing in it overlaps.",
         KeyRole{KeyScaling::detail, ideal::Most{}}},
        {"reaches_other_l1", param::Flag{&reaches_other_l1},
         "Whether the core's DMA may address the L1 of other cores.", no_role},
        {"load_cache", param::Size{&load_cache, 0_B, 64_MiB},
         "A cache for the core's own loads, which shares the banks of L1. 0 is none.", no_role},
    };
  }

  void check() const {
    if (load_cache.count() % (LoadCache::geometry.line * LoadCache::geometry.ways).count() != 0)
      throw ParameterError("load_cache",
                           "its sets have 4 lines of 128 B; give a multiple of 512 B");
  }
};

}  // namespace millrace
