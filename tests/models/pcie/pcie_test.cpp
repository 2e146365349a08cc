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

struct Rig {
  explicit Rig(const PcieParams& params = {}) : link(fresh_name(), params) {
    for (const bool writes : {false, true}) {
      wiring.join((writes ? writer : reader).socket(), link.device_socket(writes));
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
  PcieLink link;
  FixedMemory host{fresh_name(), 500_ns, 2};
  Wiring wiring;
};

double stream_gb_s(const Requester& requester) {
  return gb_per_s(8_MiB, requester.all_done_at());
}

TEST_CASE("pcie: every packet pays its header") {
  Rig rig;
  const auto read = rig.reader.read(0, 512_B);
  const auto write = rig.writer.write(0, 600_B, 10_us);
  const auto across_pages = rig.writer.write(4090, 12_B, 20_us);
  rig.wiring.run();

  const auto after = [](double start_ns, double wire_bytes) {
    return Approx(start_ns + 500 + wire_bytes / wire_gb_s).epsilon(0).margin(0.08);
  };
  CHECK(to_ns(rig.reader.done_at(read)) == after(0, 24 + 512 + 2 * 20));
  CHECK(to_ns(rig.writer.done_at(write)) == after(10'000, 600 + 3 * 24));
  CHECK(to_ns(rig.writer.done_at(across_pages)) == after(20'000, 12 + 2 * 24));
}

// The expected rates are the output of pcie-bench's model (pcie-bench/pcie-model, 40703cf).
TEST_CASE("pcie: streams reach the rates of the pcie-bench model") {
  Rig reads;
  Rig writes;
  Rig both;
  Rig older({.generation = 3, .lanes = 4});
  reads.stream(true, false);
  writes.stream(false, true);
  both.stream(true, true);
  older.stream(true, false);
  for (const Rig* rig : {&reads, &writes, &both, &older}) rig->wiring.run();

  CHECK(stream_gb_s(reads.reader) == Approx(26.37).epsilon(0.005));
  CHECK(stream_gb_s(writes.writer) == Approx(25.99).epsilon(0.005));
  CHECK(stream_gb_s(both.writer) == Approx(24.92).epsilon(0.005));
  CHECK(stream_gb_s(both.reader) >= 24.92 * 0.995);
  CHECK(stream_gb_s(older.reader) == Approx(3.37).epsilon(0.005));
}

TEST_CASE("pcie: one tag allows one read request in each round trip") {
  Rig rig({.tags = 1});
  rig.reader.read(0, 4_KiB);
  rig.wiring.run();

  CHECK(rig.host.log.size() == 8);
  CHECK(to_ns(rig.reader.done_at(0)) ==
        Approx(8 * (500 + (24 + 512 + 40) / wire_gb_s)).epsilon(0.0002));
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
