#pragma once

#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/pattern.hpp"
#include "tests/support/errors.hpp"

namespace millrace::test {

struct PacketRun {
  Time time;
  dram::ChannelStats stats;
};

inline PacketRun run_packets(const DramParams& params, const std::string& pattern, Bytes packet,
                             Bytes total) {
  DramReplay replay(params);
  const std::string count = " count=" + std::to_string(total.count() / packet.count());
  const Time end = Pattern(pattern + count, packet).run(replay);
  return {end, replay.system().total(end)};
}

// Compares burst batches with bursts scheduled one by one, on streams, copies, gathers and tiles.
inline Errors batch_errors(const std::string& name, Bytes total) {
  const std::array<std::pair<const char*, Bytes>, 10> patterns = {{
      {"stream-read", 4_KiB},
      {"stream-write", 4_KiB},
      {"copy chunk=65536 skew=1351680", 4_KiB},
      {"streams streams=4 chunk=4096", 4_KiB},
      {"streams streams=16", 256_B},
      {"gather row=256", 256_B},
      {"gather row=1024", 1_KiB},
      {"gather row=4096", 4_KiB},
      {"tiled pitch=8192 width=256 height=64", 256_B},
      {"tiled pitch=12800 width=512 height=32", 512_B},
  }};
  Errors errors;
  for (const std::uint64_t channels : {1, 3, 8}) {
    const DramParams bursts = device(name, "channels=" + std::to_string(channels));
    DramParams batches = bursts;
    batches.controller.units = true;
    for (const auto& [pattern, packet] : patterns) {
      errors.add(run_packets(batches, pattern, packet, total).time.real(),
                 run_packets(bursts, pattern, packet, total).time.real());
    }
  }
  return errors;
}

}  // namespace millrace::test
