#pragma once

#include <deque>

#include "models/core/access_unit.hpp"
#include "models/core/core_params.hpp"
#include "models/core/engine.hpp"
#include "models/dma/dma_engine.hpp"
#include "models/sram/sram.hpp"

namespace millrace {

// A command queue in front of a DMA engine, compute engines and a load/store unit, which run side
// by side and share one L1. The owner must bind their fabric sockets.
class Core : public sc_core::sc_module {
 public:
  // `l1_base` is where descriptors find this core's L1. If `l1_is_open`, the fabric may reach it.
  Core(const sc_core::sc_module_name& name, const CoreParams& params, Address l1_base,
       bool l1_is_open, const Binder& bind = bind_directly);

  TargetSocket& l1_socket(bool writes) { return l1_.socket(l1_.port_count() - (writes ? 1 : 2)); }

  // A command keeps its place in the queue until it ends. Submit only while there is room.
  bool has_room() const { return commands_.size() < queue_depth_; }
  void submit(Descriptor descriptor, Completion completion);
  void submit(AccessJob job, Completion completion);
  void submit(std::size_t engine, const Work& work, Completion completion,
              const PortLoads& ported = {});
  void submit(std::size_t engine, const Work& work, const EngineCost& cost, Completion completion,
              const PortLoads& ported);

  Sram& l1() { return l1_; }
  AccessUnit& accesses() { return accesses_; }
  const AccessUnit& accesses() const { return accesses_; }
  DmaEngine& dma() { return dma_; }
  Engine& engine(std::size_t index) { return engines_.at(index); }
  const Engine& engine(std::size_t index) const { return engines_.at(index); }

 private:
  Completion enqueue(Completion completion);

  std::uint64_t queue_depth_;
  Slots<Completion> commands_;
  Sram l1_;
  DmaEngine dma_;
  AccessUnit accesses_;
  std::deque<Engine> engines_;
};

}  // namespace millrace
