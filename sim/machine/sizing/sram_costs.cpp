#include "sim/machine/sizing/sram_costs.hpp"

#include <algorithm>
#include <cmath>

namespace millrace {
namespace {

// Returns the side of the memory, over that of one of 1 MiB.
double relative_side(Bytes size) {
  return std::sqrt(size.real() / (1_MiB).real());
}

}  // namespace

Cycles usual_sram_latency(Bytes size, Clock clock) {
  constexpr double ps_of_one_mib = 2500;
  const double cycles = ps_of_one_mib * relative_side(size) / clock.period_ps();
  return std::max(2_cycles, Cycles{static_cast<std::uint64_t>(cycles)});
}

double usual_sram_pj_per_byte(Bytes size) {
  constexpr double pj_of_the_array = 0.875;
  constexpr double pj_of_wires_in_one_mib = 0.875;
  return pj_of_the_array + pj_of_wires_in_one_mib * relative_side(size);
}

}  // namespace millrace
