#include "models/sram/sram.hpp"

#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// Four banks of 16 B at 1 GHz.
constexpr SramParams small{.size = 64_KiB, .banks = 4, .bank_width = 16_B, .latency = 3_cycles};

struct SramRig {
  explicit SramRig(const SramParams& params = small, std::size_t ports = 2)
      : sram(fresh_name(), params, ports) {
    for (std::size_t port = 0; port < ports; ++port) {
      wiring.join(requesters.emplace_back(fresh_name()).socket(), sram.socket(port));
    }
  }

  Sram sram;
  std::deque<Requester> requesters;
  Wiring wiring;
};

TEST_CASE("sram: a request takes a cycle for each word of its fullest bank plus the latency") {
  SramRig rig;
  Requester& requester = rig.requesters[0];
  const auto word = requester.read(0, 16_B);
  const auto stripes = requester.write(0, 256_B, 100_ns);
  const auto unaligned = requester.read(8, 64_B, 200_ns);
  rig.wiring.run();

  CHECK(requester.done_at(word) == 1_ns + 3_ns);
  CHECK(requester.done_at(stripes) == 100_ns + 4_ns + 3_ns);
  // Five words: bank 0 has two.
  CHECK(requester.done_at(unaligned) == 200_ns + 2_ns + 3_ns);
  CHECK(rig.sram.peak_gb_s() == 64);
}

TEST_CASE("sram: requests conflict only where they share a bank and ports take turns") {
  SramRig rig;
  Requester& first = rig.requesters[0];
  Requester& second = rig.requesters[1];
  first.read(0, 16_B);
  second.read(16, 16_B);
  for (const Time when : {100_ns, 200_ns}) {
    first.read(0, 16_B, when);
    second.read(64, 16_B, when);
  }
  rig.wiring.run();

  CHECK(first.done_at(0) == 4_ns);
  CHECK(second.done_at(0) == 4_ns);
  CHECK(second.done_at(1) == 104_ns);
  CHECK(first.done_at(1) == 105_ns);
  CHECK(first.done_at(2) == 204_ns);
  CHECK(second.done_at(2) == 205_ns);
  CHECK(std::get<std::uint64_t>(rig.sram.counters(300_ns).at(1).value) == 2);
}

TEST_CASE("sram: an access to all banks keeps the lead that some have over the others") {
  BankArray banks(4, 16_B);
  CHECK(banks.reserve({{Address{0}, 128_B}}, 0_cycles) == 1_cycles);  // Free from 2, 2, 2, 2.
  CHECK(banks.reserve({{Address{16}, 16_B}}, 1_cycles) == 2_cycles);  // Free from 2, 3, 2, 2.
  CHECK(banks.reserve({{Address{48}, 96_B}}, 1_cycles) == 3_cycles);  // Free from 4, 4, 3, 4.
  CHECK(banks.reserve({{Address{32}, 16_B}}, 2_cycles) == 3_cycles);  // Free from 4, 4, 4, 4.
  CHECK(banks.reserve({{Address{0}, 64_B}}, 9_cycles) == 9_cycles);   // Free from 10, 10, 10, 10.
  CHECK(banks.reserve({{Address{32}, 16_B}}, 9_cycles) == 10_cycles);
  CHECK(banks.conflict_delay() == 4_cycles);
}

TEST_CASE("sram: the latency is pipelined unless the queue is too short") {
  SramParams shallow = small;
  shallow.queue = 1;
  SramRig deep_rig;
  SramRig shallow_rig(shallow);
  for (SramRig* rig : {&deep_rig, &shallow_rig}) {
    for (int i = 0; i < 100; ++i) rig->requesters[0].read(0, 64_B);
  }
  deep_rig.wiring.run();
  shallow_rig.wiring.run();

  CHECK(deep_rig.requesters[0].all_done_at() == 100_ns + 3_ns);
  CHECK(shallow_rig.requesters[0].all_done_at() == 4_ns * 100);
}

TEST_CASE("sram: counts cycles of its own clock") {
  SramParams slow = small;
  slow.clock = Clock::from_hertz(250'000'000);
  SramRig rig(slow);
  rig.requesters[0].read(0, 128_B, 1_ns);
  rig.wiring.run();

  // It starts at the edge at 4 ns; two words and the latency are five cycles.
  CHECK(rig.requesters[0].done_at(0) == 4_ns + 4_ns * 5);
}

}  // namespace
}  // namespace millrace::test
