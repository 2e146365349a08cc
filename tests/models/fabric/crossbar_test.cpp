#include "models/fabric/crossbar.hpp"

#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

const FabricParams narrow{.width = 16_B, .latency = 5_cycles};
constexpr std::uint64_t base = 0x100000;

FabricParams with(Arbitration arbitration) {
  FabricParams params = narrow;
  params.arbitration = arbitration;
  return params;
}

// One memory of 10 ns, at `base`.
struct CrossbarRig {
  CrossbarRig(const FabricParams& params, std::size_t count, std::optional<std::size_t> ports = 1,
              std::size_t depth = 1024)
      : crossbar(fresh_name(), params, count, {{{Address{base}, 1_MiB}, ports}}),
        memory(fresh_name(), 10_ns, crossbar.output_count(0), depth) {
    for (std::size_t i = 0; i < count; ++i) {
      wiring.join(requesters.emplace_back(fresh_name()).socket(), crossbar.input(i));
    }
    for (std::size_t i = 0; i < memory.port_count(); ++i)
      wiring.join(crossbar.output(0, i), memory.socket(i));
  }
  void each_writes(Bytes length) {
    for (Requester& requester : requesters) requester.write(base, length);
  }

  Crossbar crossbar;
  FixedMemory memory;
  std::deque<Requester> requesters;
  Wiring wiring;
};

// The two latencies, the memory, and the one cycle of the way that has no data.
constexpr Time round_trip = 5_ns + 10_ns + 5_ns + 1_ns;

TEST_CASE("fabric: data pays its beats one way and the latency both ways") {
  CrossbarRig rig(narrow, 1);
  Requester& requester = rig.requesters[0];
  const auto read = requester.read(base + 32, 64_B);
  const auto write = requester.write(base, 65_B, 100_ns);
  const auto unmapped = requester.read(base - 1, 1_B, 200_ns);
  rig.wiring.run();

  CHECK(requester.done_at(read) == round_trip + 4_ns);
  CHECK(requester.done_at(write) == 100_ns + round_trip + 5_ns);
  CHECK(rig.memory.log.at(0).address == Address{32});
  CHECK(rig.memory.log.at(0).accepted == 1_ns + 5_ns);
  CHECK(rig.memory.log.at(1).accepted == 100_ns + 5_ns + 5_ns);
  CHECK(rig.crossbar.input_traffic(0).reads.latency.max() == round_trip + 4_ns);
  CHECK(requester.status(unmapped) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

TEST_CASE("fabric: a port never carries more than its width") {
  CrossbarRig rig(narrow, 4);
  for (std::size_t line = 0; line < 64; ++line) rig.requesters[line % 4].read(base, 64_B);
  rig.wiring.run();

  CHECK(rig.requesters[3].all_done_at() == round_trip + 256_ns);
}

TEST_CASE("fabric: two bursts end at T and 2T when locked and both near 2T when interleaved") {
  CrossbarRig locked(narrow, 2);
  CrossbarRig interleaved(with(Arbitration::interleaved), 2);
  locked.each_writes(4_KiB);
  interleaved.each_writes(4_KiB);
  locked.wiring.run();
  interleaved.wiring.run();

  CHECK(locked.requesters[0].done_at(0) == round_trip + 256_ns);
  CHECK(locked.requesters[1].done_at(0) == round_trip + 512_ns);
  CHECK(interleaved.requesters[0].done_at(0) == round_trip + 511_ns);
  CHECK(interleaved.requesters[1].done_at(0) == round_trip + 512_ns);
}

TEST_CASE("fabric: round robin shares a port evenly and priority does not") {
  CrossbarRig fair(narrow, 8);
  CrossbarRig unfair(with(Arbitration::priority), 8);
  for (int i = 0; i < 100; ++i) {
    fair.each_writes(64_B);
    unfair.each_writes(64_B);
  }
  fair.wiring.run();
  unfair.wiring.run();

  for (std::size_t i = 0; i < 8; ++i) {
    CHECK(fair.requesters[i].all_done_at() == round_trip + 4_ns * (99UL * 8 + i + 1));
    CHECK(unfair.requesters[i].all_done_at() == round_trip + 4_ns * (100 * (i + 1)));
  }
}

TEST_CASE("fabric: lanes and interleaved ports work side by side") {
  CrossbarRig lanes(narrow, 2, std::nullopt);
  CrossbarRig ports(narrow, 2, 2);
  lanes.each_writes(4_KiB);
  ports.requesters[0].write(base, 4_KiB);
  ports.requesters[1].write(base + 4096, 4_KiB);
  for (CrossbarRig* rig : {&lanes, &ports}) {
    rig->wiring.run();
    CHECK(rig->requesters[0].done_at(0) == round_trip + 256_ns);
    CHECK(rig->requesters[1].done_at(0) == round_trip + 256_ns);
  }
}

TEST_CASE("fabric: a slow memory pushes back to the requester") {
  CrossbarRig rig({.width = 16_B, .latency = 0_cycles, .queue = 1}, 1, 1, 1);
  for (int i = 0; i < 20; ++i) rig.each_writes(16_B);
  rig.wiring.run();

  // The memory takes write n at 1 + 10 n. That frees the exit for n + 1 and the entry for n + 2.
  CHECK(rig.requesters[0].accepted_at(19) == 1_ns + 10_ns * 17);
  CHECK(rig.requesters[0].all_done_at() == 1_ns + 10_ns * 20 + 1_ns);
}

TEST_CASE("fabric: ports share the packets evenly whatever their size and stride") {
  struct Stream {
    std::size_t ports;
    Bytes length;
    std::uint64_t stride;
  };
  const std::vector<Stream> streams{{2, 8_KiB, 8192},  {4, 16_KiB, 16384}, {3, 12_KiB, 12288},
                                    {4, 256_B, 16384}, {2, 64_B, 64},      {3, 1_KiB, 0}};
  constexpr std::uint64_t packets = 48;
  std::deque<CrossbarRig> rigs;
  for (const auto& [ports, length, stride] : streams) {
    for (Requester& requester : rigs.emplace_back(narrow, ports, ports).requesters) {
      for (std::uint64_t i = 0; i < packets; ++i) requester.read(base + i * stride, length);
    }
  }
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const auto [ports, length, stride] = streams[i];
    INFO(ports << " ports, " << length.count() << " B every " << stride);
    rigs[i].wiring.run();
    for (std::size_t port = 0; port < ports; ++port) {
      CHECK(rigs[i].crossbar.output_traffic(0, port).bytes() == length * packets);
      // With a port for each, a requester needs little more than the beats of its own packets.
      CHECK(to_ns(rigs[i].requesters[port].all_done_at() - round_trip) <=
            1.25 * packets * length.real() / 16);
    }
  }
}

TEST_CASE("fabric: writes to the same bytes keep to one port while they are in flight") {
  CrossbarRig rig(narrow, 1, 2);
  for (int i = 0; i < 4; ++i) rig.each_writes(64_B);
  rig.requesters[0].read(base + 32, 64_B);
  rig.requesters[0].write(base, 64_B, 1_us);
  rig.wiring.run();

  CHECK(rig.crossbar.output_traffic(0, 0).bytes() == 64_B * 5);
  CHECK(rig.crossbar.output_traffic(0, 1).bytes() == 64_B);
}

}  // namespace
}  // namespace millrace::test
