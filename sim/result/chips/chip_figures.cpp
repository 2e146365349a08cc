#include "sim/result/chips/chip_figures.hpp"

namespace millrace {

const FigureTable<ChipResult>& chip_figures() {
  static const FigureTable<ChipResult> table({
      {"simulated_as", "", "The chip that was simulated for it: itself, or one with the same work.",
       [](const ChipResult& chip) { return chip.simulated_as; }},
      {"end_ns", "ns", "When its last operation ended.",
       [](const ChipResult& chip) { return to_ns(chip.end); }},
      {"macs", "MAC", "Its useful multiply-accumulates.",
       [](const ChipResult& chip) { return chip.macs; }},
      {"sent_bytes", "B", "Data that it sent to other chips.",
       [](const ChipResult& chip) { return chip.sent.count(); }},
      {"received_bytes", "B", "Data that it received from them.",
       [](const ChipResult& chip) { return chip.received.count(); }},
      {"dram_bytes", "B", "What its DRAM read and wrote.",
       [](const ChipResult& chip) { return chip.dram.count(); }},
      {"energy_pj", "pJ", "Its share of the run's `energy_pj`.",
       [](const ChipResult& chip) { return chip.energy_pj; }},
  });
  return table;
}

Json chips_json(const Result& result) {
  Json json;
  for (std::size_t chip = 0; chip < result.chips.size(); ++chip)
    json[std::to_string(chip)] = chip_figures().json(result.chips[chip]);
  return json;
}

}  // namespace millrace
