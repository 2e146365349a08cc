#include "models/dram/timing_floors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace millrace::dram {
namespace {

using Timing = DramTimingParams;

struct Floor {
  const char* key;
  Cycles Timing::* value;
  const char* contains;
  Cycles (*least)(const Timing&);
};

template <Cycles Timing::* Other>
Cycles same_as(const Timing& timing) {
  return timing.*Other;
}

// Each entry comes after those that it depends on.
constexpr std::array<Floor, 6> floors{{
    {"RAS", &Timing::ras, "the lesser of RCD_RD and RCD_WR",
     [](const Timing& timing) { return std::min(timing.rcd_rd, timing.rcd_wr); }},
    // The floor is not RAS + RP: published timings fall short of that, and RP then binds by itself.
    {"RC", &Timing::rc, "RAS", same_as<&Timing::ras>},
    {"RP_AB", &Timing::rp_ab, "RP", same_as<&Timing::rp>},
    {"RRD_L", &Timing::rrd_l, "RRD_S", same_as<&Timing::rrd_s>},
    {"CCD_L", &Timing::ccd_l, "CCD_S", same_as<&Timing::ccd_s>},
    {"CCD_L_WR", &Timing::ccd_l_wr, "CCD_S_WR", same_as<&Timing::ccd_s_wr>},
}};

}  // namespace

void check_floors(const Timing& timing) {
  for (const Floor& floor : floors) {
    if (timing.*floor.value >= floor.least(timing)) continue;
    throw ParameterError(
        std::string("timing.") + floor.key,
        fmt::format("{} is impossible; it must be at least {}, which is {}",
                    (timing.*floor.value).count(), floor.contains, floor.least(timing).count()));
  }
}

void follow_changes(Timing& timing, const Timing& before) {
  for (const Floor& floor : floors) {
    Cycles& value = timing.*floor.value;
    if (value == before.*floor.value && floor.least(timing) != floor.least(before)) {
      value = std::max(value, floor.least(timing));
    }
  }
}

}  // namespace millrace::dram
