#include <cmath>

#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/pattern.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

struct Outcome {
  Time time;
  dram::ChannelStats stats;
};

Outcome run(const DramParams& params, const std::string& pattern, Bytes packet) {
  DramReplay replay(params);
  const std::string count = " count=" + std::to_string((1_MiB).count() / packet.count());
  const Time end = Pattern(pattern + count, packet).run(replay);
  return {end, replay.system().total(end)};
}

TEST_CASE("dram: units take as long as their bursts one by one") {
  const auto [name, changes] = GENERATE(table<std::string, std::string>({
      {"ddr4-3200", "channels=1"},
      {"ddr4-3200", "mapping=byte/column/bank_group/bank/row"},
      {"ddr5-4800", "channels=2"},
      {"lpddr4x-4266", "channels=4"},
      {"lpddr5-6400", "channels=1"},
      {"hbm2-2000", "channels=1"},
      {"hbm2-2000", "channels=8"},
      {"hbm3-6400", "channels=3"},
  }));
  const std::vector<std::pair<std::string, Bytes>> patterns = {
      {"stream-read", 4_KiB},
      {"stream-write", 4_KiB},
      {"copy chunk=65536 skew=1351680", 4_KiB},
      {"streams streams=4 chunk=4096", 4_KiB},
      {"streams streams=16", 256_B},
      {"gather row=256", 256_B},
      {"gather row=1024", 1_KiB},
      {"tiled pitch=8192 width=256 height=64", 256_B},
      {"tiled pitch=12800 width=512 height=32", 512_B},
  };
  double sum = 0;
  for (const auto& [pattern, packet] : patterns) {
    const Outcome units = run(device(name, changes), pattern, packet);
    const Outcome bursts = run(device(name, changes + " controller.units=false"), pattern, packet);
    const double error = std::abs(units.time.real() / bursts.time.real() - 1);
    CAPTURE(name, changes, pattern);
    CHECK(error < 0.12);
    CHECK(units.stats.wanted == bursts.stats.wanted);
    sum += error;
  }
  CHECK(sum / static_cast<double>(patterns.size()) < 0.03);
}

TEST_CASE("dram: units save most decisions on a stream") {
  const Outcome units = run(device("hbm2-2000"), "stream-read", 4_KiB);
  const Outcome bursts = run(device("hbm2-2000", "controller.units=false"), "stream-read", 4_KiB);
  CHECK(bursts.stats.decisions >= bursts.stats.bursts[dram::reading]);
  CHECK(units.stats.decisions < bursts.stats.decisions / 3);
}

TEST_CASE("dram: a request becomes bursts, and in random order few of them hit") {
  const DramParams params = device("lpddr5-6400");
  const Outcome ordered = run(params, "stream-read", 256_B);
  const Outcome scattered = run(params, "random-read", 256_B);
  CHECK(scattered.stats.bursts[dram::reading] == (1_MiB).count() / 32);
  // A row holds 64 bursts. A request has two in each of four banks.
  CHECK(ordered.stats.row_hits > 32768 * 95 / 100);
  CHECK(scattered.stats.row_hits < 32768 * 51 / 100);
  CHECK(scattered.time > ordered.time);
}

}  // namespace
}  // namespace millrace::test
