#include "models/host/host_memory.hpp"
#include "models/pcie/pcie_link.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// Generation 4 x16 with payloads of 256 B: an update of 16 symbols in every 168, and 4 skips in
// 1538.
constexpr double wire_gb_s = 16.0 * 16 / 8 * 128 / 130 * (1 - 16.0 / 168 - 4.0 / 1538);

struct PcieRig {
  explicit PcieRig(const PcieParams& params = {}) : link(fresh_name(), params) {
    for (const bool writes : {false, true}) {
      wiring.join((writes ? writer : reader).socket(), link.device_socket(0, writes));
      wiring.join((writes ? other_writer : other_reader).socket(), link.device_socket(1, writes));
      wiring.join(link.host_socket(writes), host.socket(writes ? 1 : 0));
    }
  }
  // 8 MiB each way that is asked for.
  void stream(bool reads, bool writes) {
    for (std::uint64_t page = 0; page < 2048; ++page) {
      if (reads) reader.read(page * 4096, 4_KiB);
      if (writes) writer.write(page * 4096, 4_KiB);
    }
  }

  Requester reader{fresh_name()};
  Requester writer{fresh_name()};
  Requester other_reader{fresh_name()};
  Requester other_writer{fresh_name()};
  PcieLink link;
  FixedMemory host{fresh_name(), 500_ns, 2};
  Wiring wiring;
};

double stream_gb_s(const Requester& requester) {
  return gb_per_s(8_MiB, requester.all_done_at());
}

TEST_CASE("pcie: every packet pays its header") {
  PcieRig rig;
  const auto read = rig.reader.read(0, 512_B);
  const auto write = rig.writer.write(0, 600_B, 10_us);
  const auto across_pages = rig.writer.write(4090, 12_B, 20_us);
  rig.wiring.run();

  const auto after = [](double start_ns, double wire_bytes) {
    return Approx(start_ns + 500 + wire_bytes / wire_gb_s).epsilon(0).margin(0.08);
  };
  CHECK(to_ns(rig.reader.done_at(read)) == after(0, 24 + 512 + 2 * 20));
  CHECK(to_ns(rig.writer.done_at(write)) == after(10'000, 600 + 3 * 24));
  // Six bytes on each side, in two words.
  CHECK(to_ns(rig.writer.done_at(across_pages)) == after(20'000, 2 * (8 + 24)));
}

// The expected rates are the output of pcie-bench's model (pcie-bench/pcie-model, 40703cf).
TEST_CASE("pcie: streams reach the rates of the pcie-bench model") {
  PcieRig reads;
  PcieRig writes;
  PcieRig both;
  PcieRig older({.generation = 3, .lanes = 4});
  reads.stream(true, false);
  writes.stream(false, true);
  both.stream(true, true);
  older.stream(true, false);
  for (const PcieRig* rig : {&reads, &writes, &both, &older}) rig->wiring.run();

  CHECK(stream_gb_s(reads.reader) == Approx(26.37).epsilon(0.005));
  CHECK(stream_gb_s(writes.writer) == Approx(25.99).epsilon(0.005));
  CHECK(stream_gb_s(both.writer) == Approx(24.92).epsilon(0.005));
  CHECK(stream_gb_s(both.reader) >= 24.92 * 0.995);
  CHECK(stream_gb_s(older.reader) == Approx(3.37).epsilon(0.005));
}

TEST_CASE("pcie: one tag allows one read request in each round trip") {
  PcieRig rig({.tags = 1});
  rig.reader.read(0, 4_KiB);
  rig.wiring.run();

  CHECK(rig.host.log.size() == 8);
  CHECK(to_ns(rig.reader.done_at(0)) ==
        Approx(8 * (500 + (24 + 512 + 40) / wire_gb_s)).epsilon(0.0002));
}

TEST_CASE("pcie: completions end on the boundary") {
  const auto cost = [](const PcieParams& params, std::uint64_t address, Bytes length) {
    return PacketFormat(params).completions(Address{address}, length).wire;
  };
  CHECK(cost({}, 32, 256_B) == 256_B + 20_B);
  // 224, 256 and 32 B.
  CHECK(cost({}, 32, 512_B) == 512_B + 20_B * 3);
  CHECK(cost({.ecrc = true}, 0, 512_B) == 512_B + 24_B * 2);
  PcieParams split{.completion_split = CompletionSplit::every_boundary};
  CHECK(cost(split, 32, 512_B) == 512_B + 20_B * 9);
  split.completion_boundary = 128_B;
  CHECK(cost(split, 32, 512_B) == 512_B + 20_B * 5);
}

TEST_CASE("pcie: each generation and width has its rate") {
  const std::array lane_gb_s{0.25, 0.5, 0.9846, 1.9692, 3.9385, 8.0 * 242 / 256, 16.0 * 242 / 256};
  for (std::uint64_t generation = 1; generation <= 7; ++generation) {
    for (const std::uint64_t lanes : {1, 2, 4, 8, 16}) {
      const PcieParams params{.generation = generation, .lanes = lanes};
      CHECK(params.peak_gb_s() ==
            Approx(lane_gb_s.at(generation - 1) * static_cast<double>(lanes)).epsilon(0.0001));
    }
  }
  // pcie-bench's tables give an update every 416 symbols on 1 x1, and every 169 on 2 x4.
  CHECK(PcieParams{.generation = 1, .lanes = 1}.update_period() == 4_ns * 416);
  CHECK(PcieParams{.generation = 2, .lanes = 4}.update_period() == 2_ns * 169);
}

TEST_CASE("pcie: flits carry 236 of 256 bytes and arrive whole") {
  PcieRig reads({.generation = 6});
  PcieRig writes({.generation = 6});
  PcieRig one_lane({.generation = 6, .lanes = 1});
  reads.stream(true, false);
  writes.stream(false, true);
  const auto one_flit = one_lane.writer.write(0, 220_B);
  const auto two_flits = one_lane.writer.write(0, 224_B, 3200_ns);
  for (const PcieRig* rig : {&reads, &writes, &one_lane}) rig->wiring.run();

  CHECK(to_ns(reads.reader.all_done_at()) ==
        Approx(500 + (8_MiB).real() * (256 + 12) / 256 / 118).margin(4));
  CHECK(to_ns(writes.writer.all_done_at()) ==
        Approx(500 + (8_MiB).real() * (256 + 16) / 256 / 118).margin(2));
  CHECK(one_lane.writer.done_at(one_flit) == 32_ns + 500_ns);
  CHECK(one_lane.writer.done_at(two_flits) == 3200_ns + 64_ns + 500_ns);
}

TEST_CASE("pcie: a sender without credits waits for the update that returns them") {
  // On generation 2 x4 an update comes every 338 ns, and a full packet takes 155 ns.
  const PcieParams link{.generation = 2, .lanes = 4, .latency = 50_ns};
  std::array params{link, link, link, link};
  params[0].posted.headers = 1;
  params[1].posted.data = 16;
  params[2].non_posted.headers = 1;
  std::deque<PcieRig> rigs(params.begin(), params.end());
  rigs[0].writer.write(0, 1_KiB);
  rigs[1].writer.write(0, 1_KiB);
  rigs[2].reader.read(0, 2_KiB);
  rigs[3].writer.write(0, 1_KiB);
  for (const PcieRig& rig : rigs) rig.wiring.run();

  const double rate = 2 * (1 - 16.0 / 169 - 4.0 / 1538);
  const auto last_arrival = [&](std::size_t i) { return to_ns(rigs[i].host.log.at(3).accepted); };
  CHECK(last_arrival(0) == Approx(3 * 338 + 50 + 280 / rate + 50).margin(1));
  CHECK(last_arrival(1) == Approx(3 * 338 + 50 + 280 / rate + 50).margin(1));
  CHECK(last_arrival(2) == Approx(3 * 338 + 50 + 24 / rate + 50).margin(1));
  CHECK(last_arrival(3) == Approx(4 * 280 / rate + 50).margin(1));
}

TEST_CASE("pcie: a read waits for room for its completions") {
  PcieRig headers({.completion = {.headers = 3}});
  PcieRig data({.completion = {.data = 63}});
  for (PcieRig* rig : {&headers, &data}) rig->reader.read(0, 4_KiB);
  for (const PcieRig* rig : {&headers, &data}) {
    rig->wiring.run();
    CHECK(to_ns(rig->reader.done_at(0)) ==
          Approx(8 * (500 + (24 + 512 + 40) / wire_gb_s)).epsilon(0.0002));
  }
}

TEST_CASE("pcie: the credits for the largest read suffice, and fewer are refused") {
  // No request crosses 4 KiB, so one that starts off a boundary is shorter and needs no more.
  PcieRig rig({.max_read_request = 4_KiB, .completion = {.data = 4096 / 16}});
  for (std::uint64_t start = 0; start < 64; ++start) rig.reader.read(start, 8_KiB);
  CHECK_THROWS_AS(PcieLink(fresh_name(), {.max_read_request = 4_KiB, .completion = {.data = 255}}),
                  ParameterError);
  rig.wiring.run();
  CHECK(rig.link.traffic().reads.bytes == 8_KiB * 64);
}

TEST_CASE("pcie: the packet intervals space out reads and writes apart") {
  PcieRig rig({.read_interval = 30_ns, .write_interval = 50_ns});
  rig.reader.read(0, 4_KiB);
  rig.writer.write(0, 4_KiB, 10_us);
  rig.wiring.run();

  CHECK(to_ns(rig.reader.done_at(0)) == Approx(7 * 30 + 500 + 576 / wire_gb_s).margin(0.1));
  CHECK(to_ns(rig.writer.done_at(0)) ==
        Approx(10'000 + 15 * 50 + 500 + 280 / wire_gb_s).margin(0.1));
}

TEST_CASE("pcie: channels take turns packet by packet") {
  PcieRig rig;
  rig.writer.write(0, 4_KiB);
  rig.other_writer.write(4096, 4_KiB);
  rig.wiring.run();

  const auto [first, second] = std::minmax({rig.writer.done_at(0), rig.other_writer.done_at(0)});
  CHECK(to_ns(second) == Approx(500 + 32 * 280 / wire_gb_s).margin(0.1));
  CHECK(to_ns(second - first) < 2.1 * 280 / wire_gb_s);
}

TEST_CASE("host: requests share one data path and then pay the latency") {
  HostMemory host("host", {.latency = 500_ns, .bandwidth = 10_GBps}, 1);
  Requester requester("requester");
  Wiring wiring;
  wiring.join(requester.socket(), host.socket(0));
  const auto read = requester.read(0, 1000_B);
  const auto write = requester.write(0, 500_B);
  wiring.run();

  CHECK(requester.done_at(read) == 100_ns + 500_ns);
  CHECK(requester.done_at(write) == 150_ns + 500_ns);
}

}  // namespace
}  // namespace millrace::test
