#include "models/dram/dram_controller.hpp"

#include <deque>

#include "models/dram/dram_replay.hpp"
#include "models/kit/base/random.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

struct Rig {
  Rig(Wiring& wiring, const DramParams& params, std::size_t port_count = 1)
      : dram(fresh_name(), params, port_count) {
    for (std::size_t port = 0; port < port_count; ++port) {
      wiring.join(ports.emplace_back(fresh_name()).socket(), dram.socket(port));
    }
  }

  // Packets of 4 KiB, one after the other.
  void stream(std::size_t port, std::uint64_t start, Bytes length, bool is_write = false) {
    for (std::uint64_t address = start; address < start + length.count(); address += 4096) {
      is_write ? ports[port].write(address, 4_KiB) : ports[port].read(address, 4_KiB);
    }
  }
  double gb_s(Bytes length) const { return gb_per_s(length, ports[0].all_done_at()); }

  DramController dram;
  std::deque<Requester> ports;
};

DramParams hbm2(std::uint64_t channels) {
  DramParams params = device("hbm2-2000");
  params.channels = channels;
  return params;
}

constexpr Time ddr4_cycle = 625_ps;

TEST_CASE("dram: an idle read and write take their commands plus the controller's latency") {
  DramParams params = device("ddr4-3200");
  params.controller.latency = 50_ns;
  Wiring wiring;
  Rig rig(wiring, params);
  Requester& port = rig.ports[0];
  const auto read = port.read(0, 64_B);
  const auto write = port.write(0x100, 64_B, 1_us);
  const auto unaligned = port.read(0x1FF, 2_B, 2_us + 1_ps);
  wiring.run();

  // Seen after 1 cycle, RCD 22, CL 22, burst 4.
  CHECK(port.done_at(read) == ddr4_cycle * 49 + 50_ns);
  CHECK(params.idle_read_latency() == ddr4_cycle * 49 + 50_ns);
  // The row is open: 1, CWL 16, burst 4.
  CHECK(port.done_at(write) == 1_us + ddr4_cycle * 21 + 50_ns);
  // It waits for the next edge, and one of its two bursts is in a closed bank.
  CHECK(port.done_at(unaligned) == 2_us + ddr4_cycle * 50 + 50_ns);
  CHECK(rig.dram.traffic().writes.latency.max() == ddr4_cycle * 21 + 50_ns);
  CHECK(rig.dram.data_path_bytes() == 130_B);
  // Refresh did not keep the kernel alive.
  CHECK(now() == port.done_at(unaligned));
}

TEST_CASE("dram: a partial write can block its own port until it is done") {
  DramParams params = device("ddr4-3200");
  params.controller.partial_writes = DramPolicyParams::PartialWrites::masked;
  params.controller.partial_writes_block = true;
  Wiring wiring;
  Rig partial(wiring, params, 2);
  Rig whole(wiring, params);
  for (std::uint64_t index = 0; index < 3; ++index) {
    partial.ports[0].write(index * 0x100, 32_B);
    whole.ports[0].write(index * 0x100, 64_B);
  }
  Rig shared(wiring, params, 2);
  shared.ports[0].write(0, 32_B);
  shared.ports[1].write(0x100, 64_B);
  wiring.run();

  // Seen after 1 cycle, RCD 22, CWL 16, burst 4. The next in that row follow by CCD_L 8, or start
  // afresh with 1, CWL and a burst.
  CHECK(whole.ports[0].all_done_at() == ddr4_cycle * (43 + 2 * 8));
  CHECK(partial.ports[0].all_done_at() == ddr4_cycle * (43 + 2 * 21));
  CHECK(shared.ports[1].all_done_at() == ddr4_cycle * (43 + 8));
}

TEST_CASE("dram: a packet larger than the queue goes in a few bursts at a time") {
  DramParams params = device("ddr4-3200");
  params.controller.read_queue = 4;
  Wiring wiring;
  Rig rig(wiring, params);
  rig.ports[0].read(0, 16_KiB);
  wiring.run();

  // The first read at 1 + RCD 22, then 255 more at 4 cycles each, then CL 22 and a burst.
  CHECK(rig.ports[0].all_done_at() == ddr4_cycle * (23 + 255 * 4 + 26));
}

TEST_CASE("dram: a stream comes close to the pin rate, on any number of channels") {
  Wiring wiring;
  std::deque<Rig> rigs;
  for (const std::uint64_t channels : {1, 2, 3, 4, 8}) {
    DramParams params = hbm2(channels);
    params.controller.refresh = DramPolicyParams::Refresh::off;
    rigs.emplace_back(wiring, params).stream(0, 0, 2_MiB);
  }
  DramParams refreshed = hbm2(8);
  refreshed.controller.port_queue = 16;
  refreshed.controller.latency = 70_ns;
  Rig few_in_flight(wiring, refreshed);
  few_in_flight.stream(0, 0, 8_MiB);
  wiring.run();

  for (const Rig& rig : rigs) {
    const double peak = 32.0 * static_cast<double>(rig.dram.system().params().channels);
    CHECK(rig.dram.peak_gb_s() == Approx(peak));
    CHECK(rig.gb_s(2_MiB) >= 0.9 * peak);
    CHECK(rig.gb_s(2_MiB) <= peak);
  }
  CHECK(few_in_flight.gb_s(8_MiB) >= 0.85 * 256);
  // RFC is 260 of every 3900 cycles.
  CHECK(few_in_flight.gb_s(8_MiB) <= 256 * (1 - 260.0 / 3900));
}

TEST_CASE("dram: equal streams from eight ports finish together") {
  Wiring wiring;
  Rig rig(wiring, hbm2(2), 8);
  for (std::size_t port = 0; port < 8; ++port) rig.stream(port, port * 0x1234000, 512_KiB);
  wiring.run();

  const Time last = now();
  for (const Requester& port : rig.ports) CHECK(port.all_done_at().real() >= 0.95 * last.real());
}

TEST_CASE("dram: of two packets for one clock edge, the lower port goes first") {
  Wiring wiring;
  Rig rig(wiring, hbm2(1), 2);
  rig.ports[1].read(0, 32_B, 100_ps);
  rig.ports[0].read(1U << 15U, 32_B, 900_ps);
  wiring.run();

  // Two rows of one bank, RC 48 apart.
  CHECK(rig.ports[0].all_done_at() == 1_ns + 32_ns);
  CHECK(rig.ports[1].all_done_at() == 1_ns + 32_ns + 48_ns);
}

TEST_CASE("dram: a full channel does not hold up the others") {
  Wiring wiring;
  Rig rig(wiring, hbm2(2), 2);
  // Each to a new row of one bank in channel 0.
  for (std::uint64_t row = 0; row < 100; ++row) rig.ports[0].read(row << 16U, 32_B);
  const auto same_port = rig.ports[0].read(0x100, 32_B, 100_ns);
  const auto other_port = rig.ports[1].read(0x120, 32_B, 200_ns);
  wiring.run();

  // Seen after 1 cycle, the activate's second cycle, RCD 14, CL 14, burst 2.
  CHECK(rig.ports[0].done_at(same_port) == 132_ns);
  CHECK(rig.ports[1].done_at(other_port) == 232_ns);
  CHECK(rig.ports[0].all_done_at() > 99_ns * 48);
}

TEST_CASE("dram: a stream in one direction does not starve the other") {
  Wiring wiring;
  Rig lone_write(wiring, hbm2(1), 2);
  lone_write.stream(0, 0, 1_MiB);
  lone_write.ports[1].write(1U << 24U, 32_B, 100_ns);
  Rig lone_read(wiring, hbm2(1), 2);
  lone_read.stream(0, 0, 1_MiB, true);
  lone_read.ports[1].read(1U << 24U, 32_B, 100_ns);
  wiring.run();

  // The streams last 33 us. At most 512 bursts of 1 ns pass, and then a row must change.
  for (const Rig* rig : {&lone_write, &lone_read}) {
    CHECK(rig->ports[1].all_done_at() > 100_ns + 512_ns);
    CHECK(rig->ports[1].all_done_at() < 100_ns + 512_ns + 200_ns);
  }
}

TEST_CASE("dram: a stream of reads does not starve a write that must read first") {
  Wiring wiring;
  Rig rig(wiring, hbm2(1), 2);
  rig.stream(0, 0, 1_MiB);
  rig.ports[1].write(1U << 24U, 4_B, 100_ns);
  wiring.run();
  // Of the stream's 33 us, its read and its write may each let 512 bursts pass, and change a row.
  CHECK(rig.ports[1].all_done_at() < 100_ns + (512_ns + 200_ns) * 2);
}

TEST_CASE("dram: queues of one and random delays lose nothing") {
  DramParams params = hbm2(3);
  params.controller.read_queue = params.controller.write_queue = 1;
  params.controller.port_queue = 2;
  Wiring wiring(7);
  Rig rig(wiring, params, 4);
  Random random(1);
  Bytes sent;
  for (int count = 0; count < 2000; ++count) {
    Requester& port = rig.ports[random.below(4)];
    const std::uint64_t address = random.below(8192);
    const Bytes length{1 + random.below(600)};
    random.below(2) == 0 ? port.read(address, length) : port.write(address, length);
    sent += length;
  }
  wiring.run();

  CHECK(rig.dram.traffic().in_flight() == 0);
  CHECK(rig.dram.traffic().bytes() == sent);
  for (const Requester& port : rig.ports) CHECK(port.packets_in_use() == 0);
}

TEST_CASE("dram: the replay without a kernel gives the controller's results") {
  Wiring wiring;
  std::deque<Rig> rigs;
  std::deque<DramReplay> replays;
  for (const char* name : shipped_devices) {
    DramParams params = device(name);
    params.controller.port_queue = 65536;
    Requester& port = rigs.emplace_back(wiring, params).ports[0];
    // A port has no limit on requests in a cycle.
    DramReplay& replay = replays.emplace_back(params, 1000);
    Random random(2);
    Cycles stamp;
    for (std::uint64_t count = 0; count < 3000; ++count) {
      stamp += Cycles{1 + random.below(count % 1000 < 500 ? 4 : 60)};
      const AddressRange range{Address{(random.below(16) << 22U) + count * 256},
                               params.burst_size() * (1 + random.below(4))};
      const bool is_write = random.below(3) == 0;
      replay.offer(range, is_write, stamp);
      const Time when = params.clock().time_of(stamp);
      is_write ? port.write(range.begin.value(), range.size, when)
               : port.read(range.begin.value(), range.size, when);
    }
  }
  wiring.run();

  for (std::size_t index = 0; index < rigs.size(); ++index) {
    CAPTURE(shipped_devices[index]);
    CHECK(replays[index].finish() == rigs[index].ports[0].all_done_at());
    const Traffic& replayed = replays[index].traffic();
    const Traffic& simulated = rigs[index].dram.traffic();
    CHECK(replayed.reads.latency.mean_ns() == simulated.reads.latency.mean_ns());
    CHECK(replayed.writes.latency.mean_ns() == simulated.writes.latency.mean_ns());
  }
}

}  // namespace
}  // namespace millrace::test
