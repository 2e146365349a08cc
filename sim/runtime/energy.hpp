#pragma once

#include <array>
#include <deque>

#include "models/core/engine_model.hpp"
#include "models/core/engine_ports.hpp"
#include "sim/ir/task.hpp"
#include "sim/machine/topology.hpp"
#include "sim/result/result.hpp"

namespace millrace {

// Prices what a result's memories and links counted, and the time that it took.
Energy energy_of_traffic(const Config& config, const Result& result);

// Notes what each operation does, to price its arithmetic and to give it its share of the rest.
class EnergyMeter {
 public:
  EnergyMeter(const Config& config, const Topology& topology)
      : config_(config), topology_(topology) {}

  enum Place { l1, l2, fabric, dram, pcie, interconnect, places };
  struct Usage {
    double compute_pj = 0;
    std::array<double, places> bytes{};

    void add(const Usage& other, double factor);
  };

  Usage& usage_of(std::size_t row);
  void count_tile(Usage& usage, const Work& work, const EngineCost& cost,
                  const PortLoads& ported) const;
  // A move is a copy, a gather, a scatter, or a core's own accesses.
  void count_move(Usage& usage, const Task& task) const;
  // Sets the energy of a result that is otherwise complete, and of its operations.
  void settle(Result& result) const;

 private:
  void count_access(Usage& usage, Unit unit, const View& view, Bytes bytes) const;

  const Config& config_;
  const Topology& topology_;
  std::deque<Usage> usage_;  // Each row has one.
};

}  // namespace millrace
