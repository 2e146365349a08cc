#include "models/fabric/noc/network_fabric.hpp"

#include <deque>
#include <map>

#include "models/dma/dma_engine.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// A row of eight nodes, with flits of 16 B.
FabricParams row_of_eight() {
  return {.kind = FabricKind::mesh,
          .width = 16_B,
          .latency = 3_cycles,
          .multicast = true,
          .network = {.columns = 8, .rows = 1}};
}

constexpr Time one_way(std::uint64_t hops, std::uint64_t flits) {
  return 1_ns * (4 * hops + flits + 5);
}

// One requester on node 0, and memories of 10 ns, each with 1 MiB of addresses.
struct FabricRig {
  FabricRig(const FabricParams& params, const std::vector<MemorySites>& sites,
            std::size_t depth = 1024)
      : fabric(fresh_name(), params, layout_for(sites)) {
    for (std::size_t i = 0; i < sites.size(); ++i) {
      FixedMemory& memory = memories.emplace_back(fresh_name(), 10_ns, 2, depth);
      for (const bool writes : {false, true})
        wiring.join(fabric.output(i, 0, writes), memory.socket(writes ? 1 : 0));
    }
  }
  static FabricLayout layout_for(const std::vector<MemorySites>& sites) {
    FabricLayout layout{.requesters = 1, .requester_nodes = {0}, .sites = sites};
    for (std::size_t i = 0; i < sites.size(); ++i)
      layout.routes.push_back({{Address{} + 1_MiB * i, 1_MiB}});
    layout.shared_ports.resize(sites.size(), 1);
    return layout;
  }

  NetworkFabric fabric;
  std::deque<FixedMemory> memories;
  Wiring wiring;
};

struct RequesterRig : FabricRig {
  RequesterRig(const FabricParams& params, const MemorySites& sites, std::size_t depth = 1024)
      : FabricRig(params, {sites}, depth) {
    wiring.join(reader.socket(), fabric.input(0, false));
    wiring.join(writer.socket(), fabric.input(0, true));
  }

  Requester reader{fresh_name()}, writer{fresh_name()};
};

TEST_CASE(
    "network fabric: data has a header for each packet, and the other way is a header alone") {
  FabricParams short_packets = row_of_eight();
  short_packets.network.max_packet = 32_B;
  short_packets.network.header_flits = 2;
  RequesterRig whole(row_of_eight(), {{3}});
  RequesterRig cut(short_packets, {{3}});
  for (RequesterRig* rig : {&whole, &cut}) {
    rig->reader.read(0, 64_B);
    rig->writer.write(0, 65_B, 1_us);
  }
  whole.wiring.run();
  cut.wiring.run();

  CHECK(whole.reader.done_at(0) == one_way(3, 1) + 10_ns + one_way(3, 1 + 4));
  CHECK(whole.writer.done_at(0) == 1_us + one_way(3, 1 + 5) + 10_ns + one_way(3, 1));
  CHECK(cut.reader.done_at(0) == one_way(3, 2) + 10_ns + one_way(3, 2 * 2 + 4));
  CHECK(cut.writer.done_at(0) == 1_us + one_way(3, 3 * 2 + 5) + 10_ns + one_way(3, 2));
}

TEST_CASE("network fabric: a request goes to each site that holds some of its bytes") {
  RequesterRig rig(row_of_eight(), {{1, 7}, 64_B});
  const auto near = rig.reader.read(128, 64_B);
  const auto far = rig.reader.read(64, 64_B, 1_us);
  const auto both = rig.reader.read(0, 80_B, 2_us);
  // The second write would reach its node first.
  rig.writer.write(0, 128_B, 3_us);
  rig.writer.write(0, 16_B, 3_us);
  rig.wiring.run();

  CHECK(rig.reader.done_at(near) == one_way(1, 1) + 10_ns + one_way(1, 5));
  CHECK(rig.reader.done_at(far) == 1_us + one_way(7, 1) + 10_ns + one_way(7, 5));
  CHECK(rig.reader.done_at(both) == 2_us + 1_ns + one_way(7, 1) + 10_ns + one_way(7, 2));
  const std::vector<FixedMemory::Access>& log = rig.memories[0].log;
  REQUIRE(log.size() == 5);
  CHECK(log[3].length == 128_B);
  CHECK(log[4].length == 16_B);
}

TEST_CASE("network fabric: a full memory holds its requester up") {
  FabricParams params = row_of_eight();
  params.queue = 1;
  params.network.virtual_channels = 1;
  params.network.buffer = 6;
  RequesterRig rig(params, {{1}}, 1);
  for (std::uint64_t i = 0; i < 100; ++i) rig.writer.write(16 * i, 16_B);
  rig.reader.read(0, 16_B, 5_us);
  rig.wiring.run();

  // The memory takes a write each 10 ns, and the way to it holds only about ten.
  CHECK(rig.writer.all_done_at() == one_way(1, 2) + 10_ns * 100 + one_way(1, 1));
  CHECK(rig.writer.accepted_at(99) > 10_ns * 85);
}

TEST_CASE("network fabric: a memory that serves one read at a time waits for its reply to leave") {
  RequesterRig rig(row_of_eight(), {.nodes = {2}, .most_reads = 1});
  for (int i = 0; i < 3; ++i) rig.reader.read(0, 64_B);
  rig.writer.write(0, 16_B, 1_us);
  rig.wiring.run();
  CHECK(rig.reader.done_at(2) == one_way(2, 1) + (10_ns + 5_ns) * 2 + 10_ns + one_way(2, 5));
}

TEST_CASE("network fabric: a multicast reserves its tree never, for each packet, or once") {
  using Reservation = NetworkParams::Reservation;
  std::deque<FabricRig> rigs;
  std::deque<DmaEngine> dmas;
  std::map<Reservation, Time> ends;
  for (const Reservation reservation :
       {Reservation::none, Reservation::packet, Reservation::series}) {
    FabricParams params = row_of_eight();
    params.network.reservation = reservation;
    FabricRig& rig = rigs.emplace_back(params, std::vector<MemorySites>{{{7}}, {{2}}, {{5}}});
    DmaEngine& dma =
        dmas.emplace_back(fresh_name(), DmaParams{.packet = 256_B, .startup = 0_cycles});
    for (const bool writes : {false, true})
      rig.wiring.join(dma.socket(Side::fabric, writes), rig.fabric.input(0, writes));
    const Address first = Address{} + 1_MiB;
    dma.submit({.transfer = {Address{}, first, 1_KiB}, .also_to = {first + 1_MiB + 8_KiB}},
               [&ends, reservation](const Ending& /*ending*/) { ends[reservation] = now(); });
  }
  for (const FabricRig& rig : rigs) rig.wiring.run();

  for (const FabricRig& rig : rigs) {
    CHECK(rig.memories[2].log.size() == 4);
    CHECK(rig.memories[2].log.at(3).address == Address{} + 8_KiB + 768_B);
  }
  // A reservation takes 3 cycles, and 8 for each of 5 hops. Three more are needed for four packets.
  // Each hides the cycle for which a channel idles between the packets of a series.
  CHECK(ends[Reservation::packet] - ends[Reservation::series] == (43_ns - 1_ns) * 3);
  CHECK(ends[Reservation::series] > ends[Reservation::none]);
}

}  // namespace
}  // namespace millrace::test
