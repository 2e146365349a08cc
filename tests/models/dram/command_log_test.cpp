#include <map>

#include "tests/models/dram/command_checker.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/logged_replay.hpp"
#include "tests/models/dram/random_device.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Phases of streams, scattered bursts and a few hot rows, at any size, alignment and load.
void offer_random_traffic(LoggedReplay& replay, std::uint64_t seed, int requests) {
  const DramParams& params = replay.system().params();
  Random random(seed);
  std::uint64_t cycle = 0;
  std::uint64_t address = 0;
  for (int count = 0; count < requests; ++count) {
    const Random phase(seed << 32U | static_cast<std::uint64_t>(count / 50));
    const std::uint64_t style = phase.at(0) % 4;
    if (style == 1) address = random.below(1U << 26U) & ~std::uint64_t{63};
    if (style == 2) address = (random.below(3) << 20U) + random.below(1024);
    if (style == 3) address = random.below(4096) * 64;
    const Bytes length = style == 0   ? 256_B
                         : style == 2 ? Bytes{1 + random.below(300)}
                                      : params.burst_size();
    cycle += random.below(std::array{1, 1, 8, 200}[phase.at(1) % 4]);
    const bool is_write = random.below(4) < std::array{0U, 4U, 1U, 2U}[phase.at(2) % 4];
    is_write ? replay.write(address, cycle, length) : replay.read(address, cycle, length);
    address += length.count();
  }
  replay.finish();
}

std::map<std::string, int> rules_broken(const DramParams& params,
                                        const std::vector<DramCommand>& log) {
  std::map<std::string, int> broken;
  for (const Violation& violation : check_commands(params, log)) ++broken[violation.rule];
  return broken;
}

void check_legal_and_complete(const DramParams& params, std::uint64_t seed, int requests) {
  LoggedReplay replay(params);
  offer_random_traffic(replay, seed, requests);
  const std::vector<Violation> violations = check_commands(params, replay.log);
  if (!violations.empty())
    FAIL_CHECK(violations[0].rule << " at half cycle " << violations[0].half_cycle);
  const dram::ChannelStats stats = replay.stats();
  CHECK(replay.traffic().in_flight() == 0);
  CHECK(stats.row_hits + stats.row_misses + stats.row_conflicts ==
        stats.bursts[dram::reading] + stats.bursts[dram::writing]);
  CHECK(stats.row_misses + stats.row_conflicts ==
        replay.cycles_of(DramCommand::Kind::activate).size());
}

TEST_CASE("dram: random traffic breaks no rule, on any device and policy") {
  const std::string name = GENERATE(from_range(shipped_devices));
  const std::string changes =
      GENERATE("", "ranks=3 channels=3 hash=bank^row/channel^column", "controller.scheduler=fcfs",
               "controller.page_policy=closed ranks=2",
               "controller.refresh=per_bank timing.RFC_PB=200 timing.RREFD=9 ranks=2",
               "controller.read_queue=1 controller.write_queue=2 controller.min_access=256",
               "controller.partial_writes=masked controller.starvation_limit=5 timing.CL=50");
  const std::string batches = GENERATE("", " controller.units=true");
  CAPTURE(name, changes, batches);
  check_legal_and_complete(device(name, changes + batches), 1, 1500);
}

TEST_CASE("dram: random traffic breaks no rule under made-up timings") {
  for (const std::uint64_t seed : seeds(300)) {
    Random random(seed);
    const auto [name, changes] = random_device(random);
    INFO("MILLRACE_SEEDS=" << seed << ": " << name << ' ' << changes);
    check_legal_and_complete(device(name, changes), seed, 300);
  }
}

TEST_CASE("dram: the reads and writes of one address keep their order") {
  const DramParams params =
      device(GENERATE(from_range(shipped_devices)), "controller.write_queue=8");
  const AddressMap map(params);
  LoggedReplay replay(params);
  const auto bypassed = [&replay] {
    const dram::ChannelStats stats = replay.system().total(Time{});
    return stats.forwarded + stats.merged;
  };
  std::map<DramLocation, std::string> offered;
  Random random(6);
  for (int count = 0; count < 5000; ++count) {
    const std::uint64_t address = (random.below(4) << 20U) + random.below(8) * 64;
    const bool is_write = random.below(3) == 0;
    const std::uint64_t before = bypassed();
    is_write ? replay.write(address) : replay.read(address);
    if (bypassed() != before) continue;
    offered[map.locate(address / params.burst_size().count())] += is_write ? 'W' : 'R';
  }
  replay.finish();

  std::map<DramLocation, std::string> issued;
  std::ranges::sort(replay.log, {}, &DramCommand::half_cycle);
  for (const DramCommand& c : replay.log) {
    if (c.kind != DramCommand::Kind::read && c.kind != DramCommand::Kind::write) continue;
    const auto bank = static_cast<std::uint32_t>(c.pseudo_channel * params.banks_per_rank() +
                                                 c.bank_group * params.banks_per_group + c.bank);
    issued[{0, bank, c.row, c.column}] += c.kind == DramCommand::Kind::write ? 'W' : 'R';
  }
  CHECK(bypassed() > 0);
  CHECK((issued == offered));
}

TEST_CASE("dram: the checker finds each timing rule that the scheduler cuts by a cycle") {
  // The changes make the rule the one that binds.
  const auto [rule, name, changes] = GENERATE(table<std::string, std::string, std::string>({
      {"RCD_RD", "ddr5-4800", ""},
      {"RCD_WR", "hbm2-2000", ""},
      {"RP", "hbm3-6400", ""},
      {"RP_AB", "lpddr5-6400", ""},
      {"RAS", "ddr4-3200", ""},
      {"RC", "ddr4-3200", "timing.RC=90"},
      {"RRD_S", "ddr4-3200", ""},
      {"RRD_L", "ddr4-3200", ""},
      {"FAW", "ddr4-3200", ""},
      {"CCD_S", "ddr4-3200", "timing.CCD_S=5"},
      {"CCD_L", "hbm2-2000", ""},
      {"CCD_S_WR", "ddr4-3200", "timing.CCD_S_WR=5"},
      {"CCD_L_WR", "ddr5-4800", ""},
      {"WTR_S", "ddr4-3200", ""},
      {"WTR_L", "lpddr5-6400", ""},
      {"RTW", "hbm3-6400", ""},
      {"RTRS", "ddr4-3200", "ranks=2"},
      {"WR", "lpddr4x-4266", ""},
      {"RTP", "ddr4-3200", ""},
      {"PPD", "lpddr4x-4266", ""},
      {"RFC", "hbm2-2000", ""},
      {"RFC_PB", "hbm2-2000", "controller.refresh=per_bank"},
      {"RREFD", "hbm2-2000", "controller.refresh=per_bank"},
  }));
  CAPTURE(rule);
  const DramParams honest = device(name, changes);
  DramParams hasty = honest;
  const Parameters timings = hasty.timing.parameters();
  *std::get<param::CycleCount>(std::ranges::find(timings, rule, &Parameter::key)->field).value -=
      1_cycles;
  LoggedReplay replay(hasty);
  offer_random_traffic(replay, 3, 2000);
  CHECK(rules_broken(honest, replay.log).contains(rule));
}

TEST_CASE("dram: the checker finds a command that is missing or on a busy bus") {
  using enum DramCommand::Kind;
  const auto [rule, dropped] = GENERATE(table<std::string, DramCommand::Kind>({
      {"row open", activate},
      {"bank closed", precharge},
      {"bank closed", precharge_all},
      {"REFI", refresh_all},
      {"AAD", activate_second},
      {"second activate", activate_second},
      {"clock sync", clock_sync},
  }));
  CAPTURE(rule);
  const DramParams params = device("lpddr5-6400");
  LoggedReplay replay(params);
  offer_random_traffic(replay, 4, 1000);
  CHECK(rules_broken(device("lpddr5-6400", "commands.activate=2"), replay.log)
            .contains("command bus"));
  CHECK(rules_broken(device("lpddr5-6400", "timing.burst=3"), replay.log).contains("data bus"));
  std::erase_if(replay.log, [kind = dropped](const DramCommand& c) { return c.kind == kind; });
  CHECK(rules_broken(params, replay.log).contains(rule));
}

TEST_CASE("dram: the checker finds an activate too soon after an auto-precharge") {
  LoggedReplay replay(device("ddr4-3200", "controller.page_policy=closed timing.WR=23"));
  offer_random_traffic(replay, 5, 500);
  CHECK(rules_broken(device("ddr4-3200"), replay.log).contains("auto-precharge"));
}

}  // namespace
}  // namespace millrace::test
