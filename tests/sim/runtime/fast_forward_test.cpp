#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Every 10 us a pause ends and releases a load, which is over long before the next.
std::string paced_loads(std::uint64_t rounds) {
  return trace(tensor("block", "262144", "dram") + tensor("buffer", "262144", "l1:0"),
               fmt::format(R"({{"op": "repeat", "count": {}, "index": "i", "ops": [
                 {{"op": "pause", "name": "tick$i", "time": "10 us", "stream": 1}},
                 {{"op": "copy", "name": "load$i", "after": "tick$i", "from": "block", "to": "buffer"}}]}})",
                           rounds));
}

std::string tall_product() {
  return trace(tensor("a", "65536, 512", "dram") + tensor("b", "512, 512", "dram") +
                   tensor("c", "65536, 512", "dram"),
               R"({"op": "matmul", "name": "product", "a": "a", "b": "b", "to": "c"})");
}

TEST_CASE("fast-forward: rounds that are left out keep their rows, times and bytes") {
  constexpr std::uint64_t rounds = 6000;
  const Result result = run_one({paced_loads(rounds)});
  CHECK(result.detailed_share() < 0.5);
  // The last load takes about 1 us at 256 GB/s.
  CHECK(to_ns(result.time) == Approx(rounds * 10'000 + 1500).margin(1000));
  CHECK(memory(result, "dram").traffic.reads.bytes == 256_KiB * rounds);
  CHECK(memory(result, "l1").traffic.writes.bytes == 256_KiB * rounds);
  REQUIRE(result.ops.size() == 2 * rounds);
  for (std::uint64_t i = 0; i < rounds; i += 100) {
    const OperationResult& tick = result.ops[2 * i];
    const OperationResult& load = result.ops[2 * i + 1];
    CHECK(tick.name == fmt::format("tick{}", i));
    CHECK(to_ns(tick.end) == Approx((i + 1) * 10'000).margin(1000));
    CHECK(tick.duration() == 10_us);
    CHECK(load.bytes == 256_KiB);
    CHECK(load.energy_pj > 0);
  }
}

TEST_CASE("fast-forward: periods count when they are left out after the last task has ended") {
  const Result result = run_one(
      {trace(tensor("a", "33554432", "dram") + tensor("b", "33554432", "l2"),
             R"({"op": "repeat", "count": 24, "ops": [{"op": "copy", "from": "a", "to": "b"}]})"),
       {"compile.window=1", "l2.size=32MiB"}});
  CHECK(result.detailed_share() < 0.6);
  CHECK(memory(result, "dram").traffic.reads.bytes == 32_MiB * 24);
}

TEST_CASE("fast-forward: work that rotates over units is credited to each in turn") {
  const Result result = run_one({trace(
      tensor("a", "65536", "dram") + tensor("b", "65536", "dram"),
      R"({"op": "repeat", "count": 8000, "ops": [{"op": "copy", "from": "a", "to": "b"}]})")});
  CHECK(result.detailed_share() < 0.8);
  for (const char* name : {"system0.dma", "system1.dma"})
    CHECK(counter_value(requester(result, name).counters, "descriptors") ==
          Approx(4000).epsilon(0.01));
}

TEST_CASE("fast-forward: rounds do not repeat if they use other listed indices of an upload") {
  const auto gathers = [](const std::string& values) {
    return trace(
        tensor("table", "4096, 64", "dram") + tensor("found", "256, 64", "l1:0") +
            R"("indices": {"shape": [600, 256], "dtype": "i32", "role": "input", "values": )" +
            values + "},",
        R"({"op": "repeat", "count": 600, "index": "i", "ops": [
                   {"op": "gather", "table": "table", "indices": "indices[$i]", "to": "found"}]})");
  };
  std::vector<int> listed(600UL * 256);
  for (std::size_t i = listed.size() / 2; i < listed.size(); ++i)
    listed[i] = static_cast<int>(i * i % 4093);
  const auto results =
      run_all({{gathers(nlohmann::json(listed).dump())}, {gathers(R"({"uniform": true})")}});
  CHECK(results[0].detailed_share() == 1);
  CHECK(results[1].detailed_share() < 1);
}

TEST_CASE("fast-forward: tiles that are left out still count for their operation") {
  const Result result = run_one({.workload = tall_product(),
                                 .settings = {"compile.tile.m=64", "compile.tile.n=64"},
                                 .config = "gemmini"});
  CHECK(result.detailed_share() < 0.05);
  constexpr std::uint64_t macs = 65536ULL * 512 * 512;
  CHECK(op(result, "product").macs == macs);
  CHECK(memory(result, "dram").traffic.writes.bytes == 32_MiB);
  CHECK(result.cycles.count() >= macs / (8ULL * 8));
  CHECK(op(result, "product").end == result.time);
}

// Copies each of so many blocks in DRAM to or from one buffer in L1.
std::string over_blocks(std::uint64_t blocks, bool writes) {
  return fmt::format(R"({{"op": "repeat", "count": {}, "index": "i", "ops": [
                          {{"op": "copy", "{}": "buffer", "{}": "blocks[$i]"}}]}})",
                     blocks, writes ? "from" : "to", writes ? "to" : "from");
}

TEST_CASE("fast-forward: periods that are left out still bring their lines into a cache") {
  const Result result =
      run_one({trace(tensor("blocks", "1536, 8192", "dram") + tensor("buffer", "8192", "l1:0"),
                     over_blocks(1536, false) + "," + over_blocks(1536, false)),
               {"l2.mode=cache", "dma.packet=128B"}});
  CHECK(result.detailed_share() < 0.7);
  // The 12 MiB fit in the cache, so the second pass misses nothing.
  CHECK(memory(result, "dram").traffic.reads.bytes == 12_MiB);
  CHECK(memory(result, "l2").traffic.reads.bytes == 24_MiB);
  CHECK(result.cache->reads.misses == (12_MiB).count() / 128);
  CHECK(result.cache->reads.total() == (24_MiB).count() / 128);
}

TEST_CASE("fast-forward: a window from before a cache was full does not stand for the time after") {
  const Result result =
      run_one({trace(tensor("blocks", "4096, 16384", "dram") + tensor("buffer", "16384", "l1:0"),
                     over_blocks(4096, true)),
               {"l2.mode=cache", "dma.packet=128B", "dram.channels=2"}});
  CHECK(result.detailed_share() < 0.7);
  // The cache keeps the last 16 of the 64 MiB. Two channels take the rest at 64 GB/s at most, which
  // is far slower than the cache did.
  const MemoryResult& dram = memory(result, "dram");
  CHECK(dram.traffic.writes.bytes == 48_MiB);
  CHECK(result.cache->dirty_lines == (16_MiB).count() / 128);
  CHECK(to_ns(result.time) > (48_MiB).real() / 64);
}

TEST_CASE("fast-forward: a later stretch of equal periods is only confirmed, not watched anew") {
  static constexpr std::uint64_t rounds = 60;
  // The pauses between the stretches all differ, so the stretches are no periods of a longer one.
  const auto stretches = [](std::uint64_t count) {
    std::string ops;
    for (std::uint64_t i = 1; i <= count; ++i) {
      ops += fmt::format(R"({{"op": "repeat", "count": {}, "ops": [
                              {{"op": "pause", "time": "17 us", "stream": 1}},
                              {{"op": "copy", "from": "block", "to": "buffer", "stream": 1}}]}},
                            {{"op": "barrier"}}, {{"op": "pause", "time": "{} ns"}},
                            {{"op": "barrier"}}{})",
                         rounds, i, i < count ? "," : "");
    }
    return trace(tensor("block", "262144", "l2") + tensor("buffer", "262144", "l1:0"), ops);
  };
  const auto results =
      run_all({{stretches(3), {"dma.packet=256B"}}, {stretches(7), {"dma.packet=256B"}}});
  const auto simulated = [](const Result& run) { return (run.time - run.left_out).real(); };
  const double round = results[0].time.real() / (3 * rounds);
  CHECK(results[1].time.real() == Approx(round * 7 * rounds).epsilon(0.001));
  // A window of its own would take each of the four further stretches four rounds, and one more
  // would be under way.
  CHECK(simulated(results[1]) - simulated(results[0]) < 4 * 4.5 * round);
}

// Each round carries a block through five places and back, between short copies that wait for all
// of it. `before` and `first` are further operations, ahead of the rounds and of each round's.
Experiment relay(std::uint64_t rounds, const std::string& before = "",
                 const std::string& first = "", const std::string& launch = "0ns") {
  const auto copy = [](char from, char to, int bytes) {
    return fmt::format(R"({{"op": "copy", "from": "{}[:{}]", "to": "{}[:{}]"}})", from, bytes, to,
                       bytes);
  };
  constexpr int block = 1'000'000;
  const std::array copies{copy('a', 'b', 64),    copy('b', 'a', 128),   copy('a', 'b', block),
                          copy('b', 'c', block), copy('c', 'd', block), copy('d', 'e', block),
                          copy('e', 'a', block), copy('a', 'c', 64),    copy('c', 'a', 128)};
  const std::string size = std::to_string(block);
  return {trace(tensor("a", size, "dram") + tensor("b", size, "l2") + tensor("c", size, "l1:0") +
                    tensor("d", size, "dram") + tensor("e", size, "l2"),
                fmt::format(R"({}{{"op": "repeat", "count": {}, "ops": [{}{}]}})", before, rounds,
                            first, fmt::join(copies, ","))),
          {"dma.packet=64B", "dma.outstanding=2", "compile.weights_run_ahead=false",
           "compile.window=2", "host.launch=" + launch}};
}

TEST_CASE("fast-forward: a costly first period stands for the rest") {
  const auto results = run_all({relay(1), relay(8)});
  CHECK(results[1].time.real() == Approx(8 * results[0].time.real()).epsilon(0.002));
  CHECK(results[1].detailed_share() == Approx(1.0 / 8).epsilon(0.01));
  CHECK(memory(results[1], "dram").traffic.reads.bytes == Bytes{8UL * 2'000'128});
}

TEST_CASE("fast-forward: a first period that waits, or begins early, does not stand for the rest") {
  const auto results = run_all(
      {relay(8, "", R"({"op": "copy", "from": "a[:32]", "to": "b[:32]", "not_before": "1 ms"},)"),
       relay(8, R"({"op": "pause", "time": "40 us", "stream": 1},)"), relay(8, "", "", "40us")});
  for (const Result& result : results) CHECK(result.detailed_share() > 0.2);
}

TEST_CASE("fast-forward: a run that is cheap anyway is simulated in full") {
  // A round has 64 packets, each a request to DRAM and one to L1. So 3,000 rounds have 384,000,
  // and 6,000 tasks count too.
  const auto results = run_all({{paced_loads(3000), {"simulation.fast_forward_from=400000"}},
                                {paced_loads(3000), {"simulation.fast_forward_from=380000"}}});
  CHECK(results[0].detailed_share() == 1);
  CHECK(results[1].detailed_share() < 0.5);
}

TEST_CASE("fast-forward: a run of which nothing is left out is not even held back") {
  const auto time_ns = [](const char* setting) -> double {
    const Outcome run = run_program({"run", "generic", "dlrm", "--json", "-", "--set", setting});
    return nlohmann::json::parse(run.out).at("time_ns");
  };
  CHECK(time_ns("simulation.exact=false") == time_ns("simulation.exact=true"));
}

TEST_CASE("fast-forward: a transpose leaves out packets, and keeps the figures of an exact run") {
  const std::string transpose =
      trace(tensor("a", "512, 512", "dram") + tensor("b", "512, 512", "l2"),
            R"({"op": "copy", "name": "turn", "from": "a", "to": "b", "permute": [1, 0]})");
  const auto results = run_all({{transpose}, {transpose, {"simulation.exact=true"}}});
  const Result& result = results[0];
  CHECK(result.detailed_share() < 0.7);
  CHECK(result.time.real() == Approx(results[1].time.real()).epsilon(0.01));
  CHECK(op(result, "turn").start == op(results[1], "turn").start);
  CHECK(op(result, "turn").end == result.time);
  CHECK(memory(result, "dram").traffic.reads.bytes == 256_KiB);
  CHECK(memory(result, "l2").traffic.writes.bytes == 256_KiB);
  const auto queue_of = [](const Result& run) {
    return counter_value(memory(run, "dram").counters, "read_queue_mean");
  };
  CHECK(queue_of(result) == Approx(queue_of(results[1])).epsilon(0.03));
}

TEST_CASE("fast-forward: the summary says whether a run was exact") {
  const std::string workload = scratch_json(paced_loads(2));
  CHECK_THAT(run_program({"run", "generic", workload, "--exact"}).out, Contains("no shortcut"));
  CHECK_THAT(run_program({"run", "generic", workload}).out, !Contains("Simulated in full"));
}

TEST_CASE("fast-forward: short, exact and verified runs are simulated in full") {
  const std::string loads = paced_loads(1500);
  const auto results = run_all({{loads},
                                {paced_loads(200)},
                                {loads, {"simulation.exact=true"}},
                                {.workload = loads, .verify = true}});
  CHECK(results[0].detailed_share() < 1);
  for (std::size_t i = 1; i < results.size(); ++i) CHECK(results[i].detailed_share() == 1);
}

TEST_CASE("fast-forward: recording changes no figure, and the outputs show what was left out") {
  const std::string workload = scratch_json(paced_loads(3000));
  const std::string early = "--set=simulation.fast_forward_from=0";
  const Outcome plain = run_program({"run", "generic", workload, early, "--json", "-"});
  const Outcome recorded = run_program({"run", "generic", workload, early, "--out", "skipped"});
  CHECK(read_whole(scratch_folder() / "skipped/result.json") == plain.out);
  CHECK_THAT(recorded.out, Contains("Simulated in full: "));

  const auto result = nlohmann::json::parse(plain.out);
  const auto timeline =
      nlohmann::json::parse(read_whole(scratch_folder() / "skipped/timeline.json"));
  double marked_us = 0;
  for (const auto& event : timeline.at("traceEvents")) {
    if (event.value("name", "") == "fast-forwarded") marked_us += event.at("dur").get<double>();
  }
  const double share = result.at("simulation").at("detailed_share");
  CHECK(marked_us == Approx(30'000 * (1 - share)).margin(5));
}

}  // namespace
}  // namespace millrace::test
