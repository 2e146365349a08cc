#include "sim/report/chip_summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/format.hpp"

namespace millrace {

std::string chip_summary(const Result& result) {
  if (result.chips.empty()) return "";
  Table table({"Chip", "ends at", "MACs", "DRAM", "sent", "received", "energy"});
  for (std::size_t number = 0; number < result.chips.size(); ++number) {
    const ChipResult& chip = result.chips[number];
    if (chip.simulated_as != number) continue;
    const auto like = std::ranges::count(result.chips, number, &ChipResult::simulated_as) - 1;
    table.add({like == 0 ? std::to_string(number) : fmt::format("{} (and {} alike)", number, like),
               rounded(chip.end), rounded_count(chip.macs), rounded(chip.dram), rounded(chip.sent),
               rounded(chip.received), rounded_energy(chip.energy_pj)});
  }
  const std::string copies =
      result.replicas > 1 ? fmt::format(", which run {} copies of the workload", result.replicas)
                          : "";
  return table.text() + fmt::format(
                            "MACs, rates and energy count all {} chips{}.\nThe memories, links "
                            "and engines below are those of chip 0.\n",
                            result.chips.size(), copies);
}

}  // namespace millrace
