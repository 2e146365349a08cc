#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/logged_replay.hpp"
#include "tests/support/testing.hpp"

// Expected cycles follow from the device files. A request is first seen a cycle after it enters.
// In ddr4-3200 the bank group is address bits 6-7, the column 8-14, the bank 15-16, the row 17 up.

namespace millrace::test {
namespace {

using Kind = DramCommand::Kind;
using At = std::vector<double>;

constexpr std::uint64_t next_group = 1U << 6U, next_column = 1U << 8U;
constexpr std::uint64_t next_bank = 1U << 15U, next_row = 1U << 17U;

TEST_CASE("dram: an idle read takes the time that the cost model is told") {
  const auto [name, cycles] = GENERATE(table<std::string, std::uint64_t>({
      {"ddr4-3200", 1 + 22 + 22 + 4},
      {"ddr5-4800", 1 + 34 + 34 + 8},
      {"lpddr4x-4266", 1 + 39 + 36 + 8},
      {"lpddr5-6400", 1 + 15 + 1 + 17 + 2},  // a CAS starts the data clock
      {"hbm2-2000", 1 + 1 + 14 + 14 + 2},    // the activate is a cycle longer than the read
      {"hbm3-6400", 1 + 1 + 31 + 20 + 2},    // half a cycle longer, then a rising edge
  }));
  const DramParams params = device(name);
  LoggedReplay replay(params);
  replay.read(0);
  CHECK(replay.finish() == params.tck * cycles);
  CHECK(params.idle_read_latency() == params.tck * cycles);
}

TEST_CASE("dram: a hit, a miss and a conflict") {
  LoggedReplay replay(device("ddr4-3200"));
  replay.read(0);
  replay.read(next_column, 100);
  replay.read(next_row, 200);
  CHECK(replay.cycles_of(Kind::precharge) == At{201});
  CHECK(replay.cycles_of(Kind::activate) == At{1, 201 + 22});
  CHECK(replay.cycles_of(Kind::read) == At{1 + 22, 101, 201 + 22 + 22});
  const dram::ChannelStats stats = replay.stats();
  CHECK(stats.row_hits == 1);
  CHECK(stats.row_misses == 1);
  CHECK(stats.row_conflicts == 1);
  // They leave the queue at the activate or the hit: after 1, 1 and 23 cycles.
  CHECK(stats.queued[dram::reading] == dram::to_ticks(25_cycles));
}

TEST_CASE("dram: reads are closer across bank groups than within one") {
  LoggedReplay replay(device("ddr4-3200"));
  replay.read(0);
  replay.read(next_group);
  replay.read(next_column, 100);
  replay.read(2 * next_column, 100);
  replay.read(next_group + next_column, 200);
  replay.read(next_column, 200);
  // RRD_S 4, then CCD_L 8, then CCD_S 4.
  CHECK(replay.cycles_of(Kind::read) == At{23, 27, 101, 109, 201, 205});
}

TEST_CASE("dram: a fifth activate waits for the window") {
  LoggedReplay replay(device("ddr4-3200"));
  for (std::uint64_t group = 0; group < 4; ++group) replay.read(group * next_group);
  replay.read(next_bank);
  // FAW 34 would allow 35, where the fourth read takes the command bus.
  CHECK(replay.cycles_of(Kind::activate) == At{1, 5, 9, 13, 36});
}

TEST_CASE("dram: turning the data bus around") {
  LoggedReplay replay(device("ddr4-3200"));
  replay.read(0);
  replay.read(next_column, 100);
  replay.write(2 * next_column, 101);
  replay.read(3 * next_column, 114);
  // RTW 12; then CWL 16, burst 4 and WTR_L 12.
  CHECK(replay.cycles_of(Kind::write) == At{101 + 12});
  CHECK(replay.cycles_of(Kind::read) == At{23, 101, 113 + 16 + 4 + 12});
  CHECK(replay.stats().turnarounds == 2);
}

TEST_CASE("dram: ranks activate side by side and leave a gap on the data bus") {
  LoggedReplay replay(device("ddr4-3200", "ranks=2"));
  replay.read(0);
  replay.read(next_row);  // now the rank
  CHECK(replay.cycles_of(Kind::activate) == At{1, 2});
  CHECK(replay.cycles_of(Kind::read) == At{23, 23 + 4 + 2});
}

TEST_CASE("dram: pseudo-channels share the command buses but not the data bus") {
  LoggedReplay replay(device("hbm2-2000"));
  replay.read(0);
  replay.read(32);
  replay.read(256, 100);
  replay.read(256 + 32, 100);
  CHECK(replay.cycles_of(Kind::activate) == At{1, 3});
  CHECK(replay.cycles_of(Kind::read) == At{16, 18, 101, 102});
}

TEST_CASE("dram: FR-FCFS lets a hit pass a conflict, and FCFS does not") {
  LoggedReplay first_ready(device("ddr4-3200"));
  LoggedReplay in_order(device("ddr4-3200", "controller.scheduler=fcfs"));
  for (LoggedReplay* replay : {&first_ready, &in_order}) {
    for (const std::uint64_t address : {std::uint64_t{0}, next_row, next_column}) {
      replay->read(address);
    }
  }
  // A new row every RC of 74.
  CHECK(first_ready.cycles_of(Kind::read) == At{23, 23 + 8, 23 + 74});
  CHECK(in_order.cycles_of(Kind::read) == At{23, 23 + 74, 23 + 2 * 74});
}

TEST_CASE("dram: hits pass a conflict only so often") {
  LoggedReplay replay(device("ddr4-3200", "controller.starvation_limit=10"));
  replay.read(0);
  replay.read(next_row);
  for (int count = 0; count < 100; ++count) replay.read(next_column);
  // Ten hits at CCD_L 8, then RTP 12.
  CHECK(replay.cycles_of(Kind::precharge).at(0) == 23 + 10 * 8 + 12);
}

TEST_CASE("dram: a closed page needs an activate for every burst, but no precharge command") {
  LoggedReplay replay(device("ddr4-3200", "controller.page_policy=closed"));
  replay.read(0);
  replay.read(next_column);
  replay.read(next_row, 1000);
  CHECK(replay.cycles_of(Kind::read_precharge) == At{23, 23 + 74, 1001 + 22});
  CHECK(replay.cycles_of(Kind::precharge).empty());
}

TEST_CASE("dram: writes drain from the high watermark to the low one") {
  LoggedReplay replay(device("ddr4-3200", "controller.write_high=5 controller.write_low=2"));
  for (std::uint64_t column = 0; column < 10; ++column) replay.read(column * next_column);
  for (std::uint64_t column = 10; column < 14; ++column) replay.write(column * next_column);
  replay.write(14 * next_column, 35);
  // Two reads go before the fifth write comes. Then RTW 12, three writes, 16 + 4 + WTR_L 12 until
  // the eight other reads, RTW again, and the last two writes.
  CHECK(replay.cycles_of(Kind::write) == At{31 + 12, 51, 59, 91 + 7 * 8 + 12, 167});
}

TEST_CASE("dram: a full write queue behind an older read of the same address") {
  LoggedReplay replay(device("ddr4-3200", "controller.write_queue=4"));
  replay.read(next_row);  // keeps the bank busy, so that the read of A waits
  replay.read(0);
  for (std::uint64_t column = 0; column < 4; ++column) replay.write(column * next_column);
  replay.finish();
  std::vector<Kind> to_a;
  for (const DramCommand& command : replay.log) {
    const bool is_column = command.kind == Kind::read || command.kind == Kind::write;
    if (is_column && command.row == 0 && command.column == 0) to_a.push_back(command.kind);
  }
  CHECK(to_a == std::vector{Kind::read, Kind::write});
  CHECK(replay.traffic().reads.completed() == 2);
  CHECK(replay.traffic().writes.completed() == 4);
}

TEST_CASE("dram: one write below the watermark finishes, and so does the load after it") {
  LoggedReplay replay(device("ddr4-3200"));
  replay.write(0);
  replay.read(0, 1 + 22 + 16 + 4);
  // The read waits WTR_L 12 from the end of the write's data, then takes 22 + 4.
  CHECK(replay.finish() == 625_ps * (43 + 12 + 26));
  CHECK(replay.system().channel(0).idle());
}

TEST_CASE("dram: a queued write answers a read and absorbs another write") {
  LoggedReplay replay(device("ddr4-3200"));
  replay.write(0);
  replay.read(0);
  replay.write(0);
  const dram::ChannelStats stats = replay.stats();
  CHECK(stats.forwarded == 1);
  CHECK(stats.merged == 1);
  CHECK(stats.wanted == 64_B);
  CHECK(replay.cycles_of(Kind::read).empty());
  CHECK(replay.cycles_of(Kind::write) == At{23});
  // Offered in cycle 0, in at 1, answered at 2.
  CHECK(replay.traffic().reads.latency.max() == 625_ps * 2);
}

TEST_CASE("dram: a partial write reads first, unless it is masked") {
  LoggedReplay modified(device("ddr4-3200"));
  LoggedReplay masked(device("ddr4-3200", "controller.partial_writes=masked"));
  for (LoggedReplay* replay : {&modified, &masked}) {
    replay->write(8, 0, 16_B);
    replay->read(0);
  }
  // The queue does not hold the whole burst, so it cannot answer the later read. That follows
  // the write by CWL 16, burst 4 and WTR_L 12.
  CHECK(modified.cycles_of(Kind::read) == At{23, 49 + 32});
  CHECK(modified.cycles_of(Kind::write) == At{23 + 22 + 4});
  CHECK(modified.stats().read_modify_writes == 1);
  CHECK(masked.cycles_of(Kind::write) == At{23});
  CHECK(masked.cycles_of(Kind::read) == At{23 + 32});
}

TEST_CASE("dram: requests widen to the smallest access") {
  LoggedReplay replay(device("ddr4-3200", "controller.min_access=256"));
  replay.read(255, 0, 2_B);
  replay.write(1024, 1000, 256_B);
  replay.write(2048, 2000, 64_B);
  const dram::ChannelStats stats = replay.stats();
  CHECK(stats.bursts[dram::reading] == 8 + 4);
  CHECK(stats.bursts[dram::writing] == 4 + 4);
  CHECK(stats.wanted == 2_B + 256_B + 64_B);
}

TEST_CASE("dram: an all-bank refresh closes the rows and stops the rank") {
  LoggedReplay replay(device("ddr4-3200"));
  replay.read(0);
  replay.read(0, 12480);
  CHECK(replay.cycles_of(Kind::precharge_all) == At{12480});
  CHECK(replay.cycles_of(Kind::refresh_all) == At{12480 + 22});
  CHECK(replay.cycles_of(Kind::activate) == At{1, 12480 + 22 + 560});
}

TEST_CASE("dram: a per-bank refresh stops only its bank") {
  // One of 16 banks every 3900 / 16 = 243 cycles, in both pseudo-channels.
  LoggedReplay replay(device("hbm2-2000", "controller.refresh=per_bank"));
  replay.read(0, 245);
  replay.read(64, 245);
  CHECK(replay.cycles_of(Kind::refresh_bank) == At{243, 244});
  // RREFD 8 and RFC_PB 160 count to the end of the two-cycle activate.
  CHECK(replay.cycles_of(Kind::activate) == At{243 + 8 - 1, 243 + 160 - 1});
}

TEST_CASE("dram: a long wait takes no work and keeps the refreshes in step") {
  const auto [policy, commands_per_round, round, wait] =
      GENERATE(table<std::string, std::uint64_t, std::uint64_t, std::uint64_t>({
          {"all_bank", 2, 3900, 260},
          {"per_bank", 32, 243 * 16, 160},
      }));
  constexpr std::uint64_t rounds = 1'000'000'000;
  DramReplay replay(device("hbm2-2000", "controller.refresh=" + policy));
  // The last bank of the first pseudo-channel, just as a round ends with its refresh.
  const AddressRange range{Address{0x60C0}, 32_B};
  replay.offer(range, false, 0_cycles);
  replay.offer(range, false, Cycles{rounds * round});
  const Time end = replay.finish();
  CHECK(end == 1_ns * (rounds * round + wait + 14 + 14 + 2));
  CHECK(replay.system().total(end).refreshes == rounds * commands_per_round);
  CHECK(replay.system().total(end).decisions < 1000);
}

}  // namespace
}  // namespace millrace::test
