#include "models/dram/lockstep.hpp"

#include "models/kit/base/random.hpp"
#include "tests/models/dram/command_checker.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/random_device.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using dram::Tick;
using Packets = std::vector<dram::Lockstep::Packet>;

struct Outcome {
  std::vector<Tick> ends;  // by packet
  Tick end = 0;
  std::vector<dram::ChannelStats> channels;
  std::uint64_t decisions = 0;
};

enum class Groups { off, unforced, forced };

// Offers the packets in order.
Outcome run(DramParams params, Packets packets, Groups groups, std::uint32_t most_unfinished = 32,
            std::vector<DramCommand>* log = nullptr) {
  params.controller.lockstep = groups != Groups::off;
  if (groups == Groups::forced) params.controller.force_joins_after = 0;
  DramSystem system(params);
  if (log != nullptr) system.log_commands([log](const DramCommand& each) { log->push_back(each); });
  dram::Lockstep channels(system, 4);
  Outcome outcome{std::vector<Tick>(packets.size())};
  std::uint32_t offered = 0;
  std::uint32_t finished = 0;
  for (Tick now = 0; finished < packets.size(); now += 8) {
    for (; offered < packets.size() && offered - finished < most_unfinished; ++offered) {
      packets[offered].tag = offered;
      channels.offer(packets[offered], now);
    }
    channels.advance(now);
    channels.take_finished([&](std::uint32_t tag, Tick end) {
      outcome.ends[tag] = end;
      ++finished;
    });
  }
  outcome.end = std::ranges::max(outcome.ends);
  const Time end = system.response_time(outcome.end);
  for (std::size_t index = 0; index < params.channels; ++index) {
    outcome.channels.push_back(system.stats_of(index, end));
  }
  outcome.decisions = system.total(end).decisions;
  return outcome;
}

// Four ports stream packets of 4 KiB, and the last one writes. After each `period` of them comes
// what `odd` makes.
Packets streams(std::uint64_t count, std::uint64_t period = 0,
                const std::function<dram::Lockstep::Packet()>& odd = {}) {
  Packets packets;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto port = static_cast<std::uint32_t>(i % 4);
    const Address address = Address{} + 8_MiB * port + 4_KiB * (i / 4);
    packets.push_back({{address, 4_KiB}, port == 3 ? dram::writing : dram::reading, port});
    if (period != 0 && i % period == period - 1) packets.push_back(odd());
  }
  return packets;
}

dram::Lockstep::Packet anywhere(Random& random) {
  return {{Address{} + 64_MiB + Bytes{random.below(1U << 24U)}, Bytes{1 + random.below(1500)}},
          random.below(2) == 0 ? dram::reading : dram::writing,
          static_cast<std::uint32_t>(random.below(4))};
}

void check_same_work(const Outcome& shared, const Outcome& apart) {
  for (std::size_t index = 0; index < apart.channels.size(); ++index) {
    const dram::ChannelStats& stats = shared.channels[index];
    const std::uint64_t bursts = stats.bursts[dram::reading] + stats.bursts[dram::writing];
    CHECK(stats.bursts == apart.channels[index].bursts);
    CHECK(stats.wanted == apart.channels[index].wanted);
    CHECK(stats.row_hits + stats.row_misses + stats.row_conflicts == bursts);
    CHECK(std::max({stats.row_hits, stats.row_misses, stats.row_conflicts}) <= bursts);
  }
}

TEST_CASE("dram: eight channels with the same work cost what one does, and lose nothing") {
  const DramParams params = device(GENERATE(from_range(shipped_devices)), "channels=8");
  const Outcome shared = run(params, streams(200), Groups::forced);
  const Outcome apart = run(params, streams(200), Groups::off);
  CHECK(shared.ends == apart.ends);
  CHECK(shared.decisions * 8 == apart.decisions);
  check_same_work(shared, apart);
  CHECK(shared.channels[5].row_conflicts == apart.channels[5].row_conflicts);
  CHECK(shared.channels[5].queued == apart.channels[5].queued);
}

TEST_CASE("dram: channels part exactly, in the middle of their work") {
  const DramParams params = device(GENERATE(from_range(shipped_devices)), "channels=8");
  Random random(1);
  Packets packets = streams(100);
  for (int i = 0; i < 100; ++i) {
    packets.push_back(anywhere(random));
    packets.back().range.size = 1_B;
  }
  CHECK(run(params, packets, Groups::forced).ends == run(params, packets, Groups::off).ends);
}

TEST_CASE("dram: channels that are forced into step take as long as on their own") {
  const std::string policy = GENERATE("", "controller.page_policy=closed");
  Errors errors;
  std::uint64_t shared_decisions = 0;
  std::uint64_t own_decisions = 0;
  for (const char* name : shipped_devices) {
    for (const std::uint64_t period : {10, 150}) {
      const DramParams params = device(name, "channels=8 " + policy);
      Random random(period);
      const Packets packets = streams(1000, period, [&] { return anywhere(random); });
      const Outcome shared = run(params, packets, Groups::forced);
      const Outcome apart = run(params, packets, Groups::off);
      errors.add(static_cast<double>(shared.end), static_cast<double>(apart.end));
      check_same_work(shared, apart);
      if (period == 10 || !policy.empty()) continue;
      shared_decisions += shared.decisions;
      own_decisions += apart.decisions;
    }
  }
  CHECK(errors.mean() < 1);
  CHECK(errors.worst() < 3);
  // Without joins, all eight would be on their own after a third of the run.
  CHECK(shared_decisions <= own_decisions / 2);
  if (!policy.empty()) CHECK(errors.worst() == 0);
}

TEST_CASE("dram: an idle channel does not lose the delays that its last write left behind") {
  const std::string name = GENERATE(from_range(shipped_devices));
  const std::string policy = GENERATE("", "controller.page_policy=closed");
  const std::uint32_t most_unfinished = GENERATE(1, 2);
  CAPTURE(name, policy, most_unfinished);
  const DramParams params = device(name, "channels=8 " + policy);
  // All channels wait for the one that turns its bus around before each read.
  Packets packets;
  for (int i = 0; i < 1000; ++i) {
    packets.push_back({{Address{} + 4_KiB, 64_B}, dram::writing, 1});
    packets.push_back({{Address{}, 4_KiB}, dram::reading, 0});
  }
  const auto end = [&](Groups groups) {
    return static_cast<double>(run(params, packets, groups, most_unfinished).end);
  };
  CHECK(end(Groups::forced) == Approx(end(Groups::off)).epsilon(0.01));
}

TEST_CASE("dram: a channel that is given more than the others is not let off") {
  const DramParams params = device("hbm2-2000", "channels=8");
  // Every 100 packets give each channel 200 stripes, and the first one 20 more.
  Packets packets;
  for (std::uint64_t i = 0; i < 3000; ++i) {
    packets.push_back({{Address{} + 4_KiB * i, 4_KiB}, dram::reading, 0});
    for (std::uint64_t extra = 0; i % 100 == 0 && extra < 20; ++extra) {
      packets.push_back({{Address{} + 4_KiB * i + 2_KiB * extra, 256_B}, dram::reading, 0});
    }
  }
  const Outcome shared = run(params, packets, Groups::forced);
  // It moves 6,600 stripes of 256 B at 32 B a cycle, and refreshes for 260 of 3,900 cycles.
  const double least = 6600.0 * 8 * dram::ticks_per_cycle / (1 - 260.0 / 3900);
  CHECK(static_cast<double>(shared.end) > 0.99 * least);
}

TEST_CASE("dram: no channel moves more than its pins can, though they never pause") {
  // The first channel gets 0.5% more, which it could afford to forget.
  Packets packets;
  for (std::uint64_t i = 0; i < 8000; ++i) {
    const Address address = Address{} + 4_KiB * i;
    packets.push_back({{address, 4_KiB}, dram::reading, 0});
    if (i % 100 == 0) packets.push_back({{address, 256_B}, dram::reading, 0});
  }
  const Outcome shared =
      run(device("hbm2-2000", "channels=8 controller.refresh=off"), packets, Groups::forced);
  // 16,080 stripes of 8 bursts, and one burst a cycle.
  CHECK(shared.channels[0].bursts[dram::reading] == 128'640);
  CHECK(shared.end >= 128'640 * dram::ticks_per_cycle);
}

TEST_CASE("dram: in lockstep every burst is accounted for, on any memory") {
  Random random(GENERATE(range(0, 60)));
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(" ") + choices.begin()[random.below(choices.size())];
  };
  std::string changes = pick({"channels=2", "channels=3", "channels=8", "channels=32"});
  changes += pick({"", "controller.scheduler=fcfs", "controller.page_policy=closed"});
  changes += pick({"", "controller.min_access=512", "controller.partial_writes=masked"});
  changes +=
      pick({"", "controller.read_queue=2 controller.write_queue=2", "controller.port_turn=64"});
  changes += pick({"", "hash=channel^row", "hash=bank^channel", "ranks=2"});
  const DramParams params =
      device(shipped_devices.at(random.below(shipped_devices.size())), changes);
  // They fall among the streams, so that reads meet writes.
  const Packets packets = streams(300, 1 + random.below(60), [&] {
    return dram::Lockstep::Packet{
        {Address{} + 24_MiB + 64_B * random.below(4096), Bytes{1 + random.below(6000)}},
        random.below(2) == 0 ? dram::reading : dram::writing,
        2};
  });
  const Outcome shared = run(params, packets, Groups::forced);
  const Outcome apart = run(params, packets, Groups::off);
  INFO(changes);
  const auto offered = [](const dram::ChannelStats& stats) {
    return std::array{stats.bursts[dram::reading] + stats.forwarded - stats.read_modify_writes,
                      stats.bursts[dram::writing] + stats.merged};
  };
  CHECK(std::ranges::equal(shared.channels, apart.channels, {}, offered, offered));
  CHECK(std::ranges::min(shared.ends) > 0);
}

// Any device, policy and timings, on several channels.
DramParams any_memory(Random& random) {
  const auto [name, changes] = random_device(random);
  DramParams params = device(name, changes);
  UNSCOPED_INFO(name << ' ' << changes);
  params.channels = random.below(2) == 0 ? 4 : 8;
  params.mapping = DramParams{}.mapping;
  return params;
}

TEST_CASE("dram: groups that are not forced into step change no time and no count") {
  std::uint64_t shared_decisions = 0;
  std::uint64_t own_decisions = 0;
  for (const std::uint64_t seed : seeds(60)) {
    INFO("MILLRACE_SEEDS=" << seed);
    Random random(seed);
    DramParams params = any_memory(random);
    params.controller.units = false;
    const Packets packets = streams(300, 1 + random.below(60), [&] { return anywhere(random); });
    const std::uint32_t most_unfinished = 1U << random.below(5);
    const Outcome shared = run(params, packets, Groups::unforced, most_unfinished);
    const Outcome apart = run(params, packets, Groups::off, most_unfinished);
    const auto counts = [](const dram::ChannelStats& stats) {
      return std::tuple(stats.bursts, stats.queued, stats.row_hits, stats.row_misses,
                        stats.row_conflicts, stats.turnarounds, stats.refreshes);
    };
    CHECK((shared.ends == apart.ends));
    CHECK(std::ranges::equal(shared.channels, apart.channels, {}, counts, counts));
    shared_decisions += shared.decisions;
    own_decisions += apart.decisions;
  }
  // Without joins, the channels would be on their own for most of each run.
  CHECK(shared_decisions < own_decisions * 3 / 4);
}

TEST_CASE("dram: joins are forced only after the work that they would have saved") {
  DramParams params = device("hbm2-2000", "channels=8");
  // One channel falls behind by a stripe. Under this load, it never catches up.
  Packets packets;
  for (std::uint64_t i = 0; i < 2000; ++i) {
    packets.push_back({{Address{} + 4_KiB * i, 4_KiB}, dram::reading, 0});
    if (i == 100) packets.push_back({{Address{} + 4_KiB * i, 256_B}, dram::reading, 0});
  }
  const auto decisions_with = [&](std::uint64_t bursts) {
    params.controller.force_joins_after = bursts;
    return static_cast<double>(run(params, packets, Groups::unforced, 64).decisions);
  };
  // A channel has 32,000 bursts, and the late one repeats 30,400 of them, or 1,024 + 15,000.
  const double at_once = decisions_with(0);
  CHECK(decisions_with(1'000'000) / at_once == Approx(1.95).margin(0.1));
  CHECK(decisions_with(15'000) / at_once == Approx(1.5).margin(0.1));
}

TEST_CASE("dram: a log changes nothing, and every channel of a group keeps the rules") {
  std::size_t forced_runs = 0;
  for (const std::uint64_t seed : seeds(30)) {
    INFO("MILLRACE_SEEDS=" << seed);
    Random random(seed);
    const DramParams params = any_memory(random);
    const Packets packets = streams(300, 20 + random.below(60), [&] { return anywhere(random); });
    const std::uint32_t most_unfinished = 1U << random.below(6);
    std::vector<DramCommand> log;
    const Outcome logged = run(params, packets, Groups::forced, most_unfinished, &log);
    CHECK((logged.ends == run(params, packets, Groups::forced, most_unfinished).ends));
    if (logged.ends != run(params, packets, Groups::off, most_unfinished).ends) ++forced_runs;

    const std::vector<Violation> violations = check_commands(params, log);
    if (!violations.empty())
      FAIL_CHECK(violations[0].rule << " at half cycle " << violations[0].half_cycle);
    std::vector<double> columns(params.channels);
    for (const DramCommand& command : log) {
      using enum DramCommand::Kind;
      if (command.kind >= read && command.kind <= write_precharge) ++columns.at(command.channel);
    }
    for (std::size_t index = 0; index < params.channels; ++index) {
      const auto [reads, writes] = logged.channels[index].bursts;
      CHECK(columns[index] == Approx(reads + writes).epsilon(0.01));
    }
  }
  CHECK(forced_runs >= seeds(30).size() / 10);
}

TEST_CASE("dram: a command log shows every channel's own commands") {
  DramSystem system(device("hbm2-2000", "channels=8"));
  std::array<int, 8> reads{};
  system.log_commands([&](const DramCommand& command) {
    if (command.kind == DramCommand::Kind::read) ++reads.at(command.channel);
  });
  dram::Lockstep channels(system, 1);
  channels.offer({{Address{}, 4_KiB}, dram::reading, 0, 0}, 0);
  channels.advance(1000);
  for (const int count : reads) CHECK(count == 16);
}

}  // namespace
}  // namespace millrace::test
