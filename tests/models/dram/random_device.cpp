#include "tests/models/dram/random_device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tests/models/dram/devices.hpp"
#include "tests/support/seeds.hpp"

namespace millrace::test {
namespace {

const std::vector<std::pair<std::string, std::vector<std::string>>> options{
    {"pseudo_channels", {"1", "2", "3"}},
    {"ranks", {"2", "3"}},
    {"bank_groups", {"1", "2", "3"}},
    {"banks_per_group", {"1", "2", "5"}},
    {"mapping", {"byte/column/bank_group/bank/row", "byte/bank/rank/bank_group/column/row"}},
    {"commands.row_bus", {"true", "false"}},
    {"commands.activate", {"1", "1.5", "2", "4"}},
    {"commands.precharge", {"0.5", "1", "1.5", "3"}},
    {"commands.column", {"1", "1.5", "2", "4"}},
    {"commands.refresh", {"0.5", "1", "2.5"}},
    {"commands.clock_sync", {"true", "false"}},
    {"timing.AAD", {"0", "2", "4", "9"}},
    {"controller.scheduler", {"fcfs"}},
    {"controller.page_policy", {"closed"}},
    {"controller.refresh", {"per_bank", "per_bank", "off"}},
    {"controller.partial_writes", {"masked"}},
    {"controller.read_queue", {"1", "3", "64"}},
    {"controller.write_queue", {"1", "3", "64"}},
    {"controller.starvation_limit", {"1", "7", "100"}},
    {"controller.min_access", {"128", "256"}},
    {"controller.units", {"true"}},
};

// Each is as it was, near that, next to nothing, or far longer.
void draw_timings(Random& random, DramParams& params) {
  for (const Parameter& parameter : params.timing.parameters()) {
    const auto [value, least, most] = std::get<param::CycleCount>(parameter.field);
    const std::uint64_t style = random.below(16);
    if (parameter.key == "REFI" || parameter.key == "AAD" || style < 8) continue;
    const std::uint64_t limit = style < 13 ? 2 * value->count() + 4 : style < 15 ? 3 : 150;
    *value = least + Cycles{random.below(limit)};
  }
}

// Lengthens what is refused as too short, so that many timings end up at their very limit.
// Returns false if something else is refused.
bool mend_timings(DramParams& params) {
  const Parameters timings = params.timing.parameters();
  while (true) {
    try {
      params.check();
      return true;
    } catch (const ParameterError& error) {
      const auto refused = std::ranges::find(
          timings, error.key(), [](const Parameter& timing) { return "timing." + timing.key; });
      if (refused == timings.end() || refused->key == "AAD") return false;
      *std::get<param::CycleCount>(refused->field).value += 1_cycles;
    }
  }
}

}  // namespace

DeviceChoice random_device(Random& random) {
  while (true) {
    DeviceChoice choice{shipped_devices[random.below(shipped_devices.size())]};
    for (const auto& [key, values] : options) {
      if (one_in(random, 3)) choice.changes += fmt::format("{}={} ", key, one_of(random, values));
    }
    choice.changes += "rows=1048576";
    DramParams params = device(choice.name, choice.changes);
    draw_timings(random, params);
    if (one_in(random, 2)) params.timing.refi = Cycles{between(random, 1, 1000)};
    if (!mend_timings(params)) continue;
    for (const Parameter& timing : params.timing.parameters()) {
      choice.changes += fmt::format(" timing.{}={}", timing.key,
                                    std::get<param::CycleCount>(timing.field).value->count());
    }
    return choice;
  }
}

}  // namespace millrace::test
