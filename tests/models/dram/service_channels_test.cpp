#include "models/dram/service_channels.hpp"

#include <algorithm>
#include <array>

#include "models/kit/base/random.hpp"
#include "tests/models/dram/command_checker.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/random_device.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

struct ServiceRig {
  explicit ServiceRig(const DramParams& params) : system(params), channels(system) {
    system.log_commands([this](const DramCommand& command) { log.push_back(command); });
  }

  // Each service has a port for each direction. Returns the packet's number.
  std::size_t offer(const Service& service, AddressRange range, dram::Direction direction) {
    const auto tag = static_cast<std::uint32_t>(ends.size());
    ends.push_back(dram::never);
    channels.offer({range, direction, 2 * service.id + direction, tag}, service, present);
    return tag;
  }
  // Offers 256 KiB in packets of 4 KiB, and returns the number of the first.
  std::size_t stream(const Service& service, dram::Direction direction) {
    const Address start = Address{} + 1_MiB * service.id;
    for (std::uint64_t i = 0; i < 64; ++i) offer(service, {start + 4_KiB * i, 4_KiB}, direction);
    return ends.size() - 64;
  }
  void run_for(Cycles cycles) {
    present += dram::to_ticks(cycles);
    channels.advance(present);
    channels.take_finished([this](std::uint32_t tag, dram::Tick end) { ends[tag] = end; });
  }
  // The packets of a stream that had ended when another stream's last did.
  std::ptrdiff_t ended_beside(std::size_t first, std::size_t other_first) const {
    const auto begin = ends.begin() + static_cast<std::ptrdiff_t>(first);
    return std::count_if(begin, begin + 64,
                         [&](dram::Tick end) { return end <= ends[other_first + 63]; });
  }

  DramSystem system;
  dram::ServiceChannels channels;
  dram::Tick present = 0;
  std::vector<dram::Tick> ends;
  std::vector<DramCommand> log;
};

TEST_CASE("dram services: streams share a channel by weight, whichever way they go") {
  const auto heavy_way = GENERATE(dram::reading, dram::writing);
  const auto light_way = GENERATE(dram::reading, dram::writing);
  const Service light{0, 0, 1};
  const Service heavy{1, 0, 4};
  ServiceRig rig(device("ddr4-3200"));
  const std::size_t light_first = rig.stream(light, light_way);
  const std::size_t heavy_first = rig.stream(heavy, heavy_way);
  rig.run_for(100'000_cycles);
  // A quarter of 64, give or take the packet in the queue. Across directions, either may also lead
  // by `starvation_limit` bursts, which are 8 packets.
  const std::ptrdiff_t slack = heavy_way == light_way ? 1 : 8 + 1;
  CHECK(std::abs(rig.ended_beside(light_first, heavy_first) - 16) <= slack);
}

TEST_CASE("dram services: a worse precedence yields a channel, and does not starve") {
  const auto urgent_way = GENERATE(dram::reading, dram::writing);
  const auto patient_way = GENERATE(dram::reading, dram::writing);
  const Service patient{0, 1};
  const Service urgent{1, 0};
  ServiceRig rig(device("ddr4-3200"));
  const std::size_t patient_first = rig.stream(patient, patient_way);
  const std::size_t urgent_first = rig.stream(urgent, urgent_way);
  rig.run_for(100'000_cycles);
  // It gets one for each 15 of the other's 64, and the last may still be in the queue.
  CHECK(rig.ended_beside(patient_first, urgent_first) >= 3);
  CHECK(rig.ended_beside(patient_first, urgent_first) <= 5);
}

TEST_CASE("dram services: an urgent read waits for one row to close, and not for the queue") {
  const auto way = GENERATE(dram::reading, dram::writing);
  const DramParams params = device("ddr4-3200", "controller.refresh=off");
  const Service patient{0, 1};
  const Service urgent{1, 0};
  ServiceRig rig(params);
  rig.stream(patient, way);
  Random random(1);
  std::vector<std::pair<std::size_t, dram::Tick>> reads;
  for (int count = 0; count < 40; ++count) {
    rig.run_for(Cycles{300 + random.below(50)});
    const Address address = Address{} + 16_MiB + 64_B * random.below(1U << 16U);
    reads.emplace_back(rig.offer(urgent, {address, 64_B}, dram::reading), rig.present);
  }
  rig.run_for(100'000_cycles);
  // At worst a row was just opened and written to. It closes, and the read's own row opens. A
  // vacancy in the queue, and the command bus, take a few more cycles.
  const DramTimingParams& t = params.timing;
  const Cycles closing = std::max(t.ras, t.rcd_wr + t.cwl + t.burst + t.wr) + t.rp;
  const Cycles most = closing + t.rcd_rd + t.cl + t.burst + t.ccd_l * 2;
  for (const auto& [tag, offered] : reads) CHECK(dram::to_cycles(rig.ends[tag] - offered) <= most);
}

TEST_CASE("dram services: random traffic of several owners breaks no rule, and all of it ends") {
  for (const std::uint64_t seed : seeds(100)) {
    Random random(seed);
    const auto [name, changes] = random_device(random);
    INFO("MILLRACE_SEEDS=" << seed << ": " << name << ' ' << changes);
    const DramParams params = device(name, changes);
    std::array<Service, 4> services;
    for (std::uint32_t id = 0; id < services.size(); ++id) {
      services[id] = {id, static_cast<std::uint16_t>(random.below(3)),
                      static_cast<std::uint16_t>(1 + random.below(4))};
    }
    ServiceRig rig(params);
    const std::uint64_t span =
        std::min(params.capacity(), 1_KiB * (1U << random.below(12))).count();
    for (int count = 0; count < 150; ++count) {
      const std::uint64_t start = random.below(span);
      const Bytes length{1 + random.below(std::min(span - start, 6 * params.burst_size().count()))};
      rig.offer(services[random.below(4)], {Address{start}, length},
                random.below(3) == 0 ? dram::writing : dram::reading);
      if (random.below(8) == 0) rig.run_for(Cycles{random.below(200)});
    }
    for (int tries = 0; tries < 10'000 && std::ranges::count(rig.ends, dram::never) != 0; ++tries)
      rig.run_for(200_cycles);
    REQUIRE(std::ranges::count(rig.ends, dram::never) == 0);
    const std::vector<Violation> violations = check_commands(params, rig.log);
    CHECK((violations.empty() ? "" : violations.front().rule).empty());
  }
}

}  // namespace
}  // namespace millrace::test
