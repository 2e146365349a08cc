#pragma once

#include "sim/runtime/energy.hpp"

namespace millrace {

// What some tasks add to the row of their operation.
struct RowWork {
  std::uint64_t macs = 0;
  Cycles compute_cycles;
  Bytes bytes;
  EnergyMeter::Usage usage;

  // A factor of -1 subtracts.
  void add(const RowWork& other, std::int64_t factor = 1);
};

// What some tasks ask of the machine, as far as that is known exactly without running them.
struct Demand {
  struct Flows {
    std::uint64_t read = 0, written = 0;
  };
  struct OfUnit {
    Flows bytes;
    std::uint64_t commands = 0, index_bytes = 0, multicast_bytes = 0, macs = 0, compute_cycles = 0;
  };

  std::vector<Flows> memories;  // A MemoryId is the index.
  std::vector<OfUnit> units;    // They are in the order of all_units().
  RowWork work;
  std::uint64_t launches = 0;
  std::uint64_t fences = 0;
  std::uint64_t core_accesses = 0;  // These tasks are a core's own loads and stores.
  double progress = 0;

  // A factor of -1 subtracts.
  void add(const Demand& other, std::int64_t factor = 1);
};

// Works out the demand of tasks on one machine.
class DemandCounter {
 public:
  DemandCounter(const Config& config, const Topology& topology, const EnergyMeter& energy);

  Demand nothing() const;
  // Adds a task that is whole or a part to `demand`, and returns what it adds to its row.
  RowWork count(const Task& task, Demand& demand) const;

 private:
  std::size_t index_of(Unit unit) const;
  // The memory that serves the view's bytes, which for DRAM may be a cache.
  MemoryId server_of(const View& view) const;
  RowWork count_tile(const Task& task, Demand& demand) const;
  RowWork count_move(const Task& task, Demand& demand) const;

  const Config& config_;
  const Topology& topology_;
  const EnergyMeter& energy_;
  std::size_t unit_count_;
  std::vector<std::size_t> first_engines_;  // This is the place of each core's among the units.
};

}  // namespace millrace
