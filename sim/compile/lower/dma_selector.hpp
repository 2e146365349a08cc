#pragma once

#include <array>

#include "sim/compile/context.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// Chooses the unit that makes a move, among those that reach its memories.
class DmaSelector {
 public:
  DmaSelector(const Config& config, const Topology& topology)
      : config_(config), topology_(topology), memories_(topology.memories()) {}

  // Returns the engine for a copy, gather or scatter. The system's engines take turns, as do
  // PCIe's. Without system engines, those of the cores of `instance` do.
  Unit choose(const Operation& op, CompileContext& instance);
  // The core that an operation is tied to, by `core` or by an operand in an L1. Fails unless a
  // core can reach all of its operands.
  std::optional<std::size_t> required_core(const Operation& op) const;

 private:
  std::optional<MemoryId> first_unreached(Unit unit, const Operation& op) const;
  std::optional<Unit> named_dma(const Operation& op) const;
  Unit multicasting_dma(const Operation& op, CompileContext& instance);
  Unit next_free_dma(CompileContext& instance);
  Unit copying_core(const Operation& op) const;
  std::vector<Unit> natural_dmas(const std::vector<MemoryId>& memories) const;
  Unit next_pcie_channel(bool to_host);
  std::string route(MemoryId from, MemoryId to) const;
  [[noreturn]] void refuse(const Operation& op, Unit unit, MemoryId memory, MemoryId other) const;

  const Config& config_;
  const Topology& topology_;
  const MemoryMap& memories_;
  std::size_t turn_ = 0;
  std::array<std::size_t, 2> pcie_turns_{};  // Uploads and downloads each take their own turns.
};

}  // namespace millrace
