#pragma once

#include <array>
#include <string_view>

#include "models/kit/base/units.hpp"

namespace millrace {

// The rates of a machine that no mapping can pass. Each is that of all such parts together.
enum class Peak : std::uint8_t { macs, vector, l1, l2, sram, dram, host, pcie, interconnect };

struct PeakInfo {
  std::string_view name;    // Results use this name.
  std::string_view phrase;  // It continues "set by".
};

inline constexpr auto all_peaks = std::to_array<PeakInfo>({
    {"macs", "the engines that multiply"},
    {"vector", "the vector engines"},
    {"l1", "the bandwidth of L1"},
    {"l2", "the bandwidth of L2"},
    {"sram", "the bandwidth of the further memories"},
    {"dram", "the bandwidth of DRAM"},
    {"host", "the bandwidth of host memory"},
    {"pcie", "the bandwidth of PCIe"},
    {"interconnect", "the bandwidth between chips"},
});

constexpr const PeakInfo& info(Peak peak) {
  return all_peaks[static_cast<std::size_t>(peak)];
}

// A time that no mapping could beat, and the peak that sets it.
struct LowerBound {
  Time time;
  Peak peak = Peak::macs;

  void raise_to(LowerBound other) {
    if (other.time > time) *this = other;
  }
  // Times are whole picoseconds, so it rounds down.
  void raise_to(double ns, Peak by) {
    if (ns > 0) raise_to({Time{static_cast<std::uint64_t>(ns * 1e3)}, by});
  }
};

}  // namespace millrace
