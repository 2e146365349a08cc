#include "models/dma/dma_engine.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// A full packet crosses the data path in 4 cycles.
constexpr DmaParams modest{.packet = 64_B, .outstanding = 16, .startup = 100_cycles, .width = 16_B};
constexpr Address destination{0x10000};
constexpr Address index_tensor{0x20000};

// Reads and writes take 20 ns each.
struct DmaRig {
  explicit DmaRig(const DmaParams& params = modest) : dma(fresh_name(), params) {
    dma.carry_data(false);
    wiring.join(dma.socket(Side::fabric, false), memory.socket(0));
    wiring.join(dma.socket(Side::fabric, true), memory.socket(1));
  }
  void submit(Descriptor descriptor) {
    dma.submit(std::move(descriptor), [this](Time started) {
      starts.push_back(started);
      ends.push_back(now());
    });
  }
  std::vector<std::uint64_t> addresses(bool writes) const {
    std::vector<std::uint64_t> found;
    for (const FixedMemory::Access& access : memory.log) {
      if (access.is_write == writes) found.push_back(access.address.value());
    }
    return found;
  }

  DmaEngine dma;
  FixedMemory memory{fresh_name(), 20_ns, 2};
  Wiring wiring;
  std::vector<Time> starts, ends;
};

Descriptor plain(Bytes length) {
  return {{Address{}, destination, length}};
}

// Rows of 32 B, with 32-bit indices.
Descriptor indexed(bool scatters, const std::vector<std::uint64_t>& rows) {
  const TransferLoop loop{rows.size(), scatters ? 32_B : 0_B, scatters ? 0_B : 32_B};
  const IndexValues values{[rows](std::uint64_t position) { return rows.at(position); },
                           [](std::uint64_t stored) { return stored; }};
  return {{Address{}, destination, 32_B, {loop}},
          Indexing{scatters, 32_B, {index_tensor, {}, 4_B * rows.size()}, 4_B, values}};
}

TEST_CASE("dma: a walker that skips packets is where it would be after sending them") {
  const Transfer transfer{
      Address{1000}, Address{50'000}, 100_B, {{3, 4000_B, 100_B}, {5, 128_B, 700_B}}};
  const std::uint64_t skipped = GENERATE(0, 1, 4, 14, 31);
  PacketWalker stepping(transfer, 48_B);
  PacketWalker skipping(transfer, 48_B);
  Bytes sent;
  for (std::uint64_t i = 0; i < 7 + skipped; ++i) sent += stepping.next().length;
  for (int i = 0; i < 7; ++i) skipping.next();
  skipping.skip(skipped);
  CHECK(skipping.bytes_done() == sent);
  CHECK(skipping.packets_left() == 3 * 5 * 3 - 7 - skipped);
  while (!stepping.done()) {
    const PacketWalker::Chunk expected = stepping.next();
    const PacketWalker::Chunk chunk = skipping.next();
    REQUIRE((chunk.from == expected.from && chunk.to == expected.to &&
             chunk.length == expected.length));
  }
  CHECK(skipping.done());
}

TEST_CASE("dma: a packet pays start-up and read and data path and write") {
  DmaRig rig;
  rig.submit(plain(64_B));
  rig.wiring.run();

  CHECK(rig.ends == std::vector{100_ns + 20_ns + 4_ns + 20_ns});
  const TimeSplit split = rig.dma.activity().split_at(200_ns);
  CHECK(split.busy == 104_ns);
  CHECK(split.stalled == 40_ns);
  CHECK(split.idle == 56_ns);
}

TEST_CASE("dma: a long copy runs at the width or at the requests in flight") {
  DmaParams two_in_flight = modest;
  two_in_flight.outstanding = 2;
  DmaRig wide;
  DmaRig starved(two_in_flight);
  wide.submit(plain(6400_B));
  starved.submit(plain(6400_B));
  wide.wiring.run();
  starved.wiring.run();

  CHECK(wide.ends.at(0) == 100_ns + 20_ns + 4_ns * 100 + 20_ns);
  // 50 round trips of 44 ns; the second of each pair trails by its turn in the data path.
  CHECK(starved.ends.at(0) == 100_ns + 44_ns * 50 + 4_ns);
}

TEST_CASE("dma: the buffer limits the bytes in flight") {
  DmaParams params = modest;
  params.buffer = 128_B;
  DmaRig rig(params);
  rig.submit(plain(6400_B));
  rig.wiring.run();

  // As with two packets in flight.
  CHECK(rig.ends.at(0) == 100_ns + 44_ns * 50 + 4_ns);
}

TEST_CASE("dma: an aligned data path takes a cycle for each block that a packet touches") {
  DmaParams params = modest;
  params.aligned = true;
  DmaRig even(params);
  DmaRig odd_read(params);
  DmaRig odd_write(params);
  even.submit({{Address{16}, destination, 64_B}});
  odd_read.submit({{Address{17}, destination, 64_B}});
  odd_write.submit({{Address{16}, destination + 15_B, 64_B}});
  for (DmaRig* rig : {&even, &odd_read, &odd_write}) rig->wiring.run();

  CHECK(even.ends.at(0) == 140_ns + 4_ns);
  CHECK(odd_read.ends.at(0) == 140_ns + 5_ns);
  CHECK(odd_write.ends.at(0) == 140_ns + 5_ns);
}

// The engine's own memory begins at `destination`.
struct LocalRig {
  LocalRig(const DmaParams& params, const Transfer& transfer)
      : dma(fresh_name(), params, AddressRange{destination, 64_KiB}) {
    for (const bool writes : {false, true}) {
      wiring.join(dma.socket(Side::fabric, writes), far.socket(writes ? 1 : 0));
      wiring.join(dma.socket(Side::local, writes), near.socket(writes ? 1 : 0));
    }
    dma.submit({transfer}, [this](Time) { end = now(); });
  }

  DmaEngine dma;
  FixedMemory far{fresh_name(), 20_ns, 2}, near{fresh_name(), 20_ns, 2};
  Wiring wiring;
  Time end;
};

TEST_CASE("dma: without duplex only a copy within its own L1 takes the data path twice") {
  DmaParams params = modest;
  params.l1_duplex = false;
  params.aligned = true;
  LocalRig within(params, {destination + 1_B, destination + 1_KiB, 640_B});
  LocalRig load(params, {Address{}, destination + 1_B, 640_B});
  within.wiring.run();
  load.wiring.run();

  CHECK(within.end == 140_ns + 8_ns * 10);
  CHECK(load.end == 140_ns + 4_ns * 10);
}

TEST_CASE("dma: a load can follow the order of L1") {
  DmaParams params = modest;
  params.order = DmaParams::Order::l1;
  const std::vector<TransferLoop> transpose{{2, 6_B, 2_B}, {3, 2_B, 4_B}};
  LocalRig load(params, {Address{}, destination, 2_B, transpose});
  LocalRig store(params, {destination, Address{}, 2_B, transpose});
  load.wiring.run();
  store.wiring.run();

  for (const LocalRig* rig : {&load, &store}) {
    std::vector<std::uint64_t> far;
    for (const FixedMemory::Access& access : rig->far.log) far.push_back(access.address.value());
    CHECK(far == (rig == &load ? std::vector<std::uint64_t>{0, 6, 2, 8, 4, 10}
                               : std::vector<std::uint64_t>{0, 4, 8, 2, 6, 10}));
  }
}

TEST_CASE("dma: the next descriptor starts up while the last one drains") {
  DmaRig rig;
  rig.submit(plain(64_B));
  rig.submit(plain(64_B));
  rig.wiring.run();

  CHECK(rig.starts == std::vector{0_ns, 101_ns});
  CHECK(rig.ends == std::vector{144_ns, 245_ns});
}

TEST_CASE("dma: separate strides transpose in flight") {
  DmaRig rig;
  rig.submit({{Address{}, destination, 2_B, {{2, 6_B, 2_B}, {3, 2_B, 4_B}}}});
  rig.wiring.run();

  CHECK(rig.addresses(false) == std::vector<std::uint64_t>{0, 2, 4, 6, 8, 10});
  CHECK(rig.addresses(true) ==
        std::vector<std::uint64_t>{0x10000, 0x10004, 0x10008, 0x10002, 0x10006, 0x1000A});
  // One read a cycle, and one cycle in the data path.
  CHECK(rig.ends.at(0) == 100_ns + 5_ns + 20_ns + 1_ns + 20_ns);
}

TEST_CASE("dma: loops that continue each other fold into one") {
  Transfer dense{Address{}, destination, 2_B, {{5, 24_B, 24_B}, {1, 7_B, 9_B}, {12, 2_B, 2_B}}};
  dense.coalesce();
  CHECK(dense.run == 120_B);
  CHECK(dense.loops.empty());
  CHECK(dense.packets(64_B) == 2);

  Transfer strided{Address{}, destination, 8_B, {{5, 300_B, 24_B}, {3, 100_B, 8_B}}};
  strided.coalesce();
  CHECK(strided.run == 8_B);
  REQUIRE(strided.loops.size() == 1);
  CHECK(strided.loops[0].count == 15);
}

TEST_CASE("dma: a gather waits for its indices and reads the rows they name") {
  DmaRig rig;
  rig.submit(indexed(false, {7, 0, 3}));
  rig.wiring.run();

  CHECK(rig.addresses(false) == std::vector<std::uint64_t>{0x20000, 224, 0, 96});
  CHECK(rig.addresses(true) == std::vector<std::uint64_t>{0x10000, 0x10020, 0x10040});
  CHECK(rig.ends.at(0) == 100_ns + 20_ns + 20_ns + 2_ns * 3 + 20_ns);
  CHECK(rig.dma.index_bytes() == 12_B);
}

TEST_CASE("dma: an engine moves real bytes unless it is told not to") {
  DmaEngine dma("dma", modest);
  FixedMemory memory("memory", 20_ns, 2);
  dma.socket(Side::fabric, false).bind(memory.socket(0));
  dma.socket(Side::fabric, true).bind(memory.socket(1));
  const std::array<unsigned char, 4> sent{1, 2, 3, 4};
  memory.contents().write(Address{}, sent);
  dma.submit(plain(4_B), [](const Ending&) {});
  sc_core::sc_start();

  std::array<unsigned char, 4> received{};
  memory.contents().read(destination, received);
  CHECK(received == sent);
}

TEST_CASE("dma: a packet across the end of the local addresses is not sent") {
  DmaEngine dma("dma", modest, AddressRange{destination, 32_B});
  FixedMemory memory("memory", 20_ns, 4);
  std::size_t port = 0;
  for (const Side side : {Side::fabric, Side::local}) {
    for (const bool writes : {false, true}) dma.socket(side, writes).bind(memory.socket(port++));
  }
  dma.submit(plain(64_B), [](const Ending&) {});
  CHECK_THROWS_WITH(sc_core::sc_start(), Catch::Contains("crosses an end of the local addresses"));
  CHECK(memory.traffic().writes.issued == 0);
}

TEST_CASE("dma: a scatter writes the rows that the fetched bytes name") {
  DmaRig rig;
  rig.dma.carry_data();
  const std::array<unsigned char, 8> stored{2, 1, 0, 0, 5, 0, 0, 0};
  rig.memory.contents().write(index_tensor, stored);
  rig.submit(indexed(true, {0, 0}));
  rig.wiring.run();

  CHECK(rig.addresses(true) == std::vector<std::uint64_t>{0x10000 + 258 * 32, 0x10000 + 5 * 32});
  std::array<unsigned char, 32> sent{};
  std::array<unsigned char, 32> received{};
  rig.memory.contents().read(Address{32}, sent);
  rig.memory.contents().read(destination + 160_B, received);
  CHECK(received == sent);
}

}  // namespace
}  // namespace millrace::test
