#include <cmath>

#include "sim/machine/config.hpp"
#include "sim/result/audit.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/random_traces.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::vector<std::string> cached(std::vector<std::string> settings = {}) {
  settings.emplace_back("l2.mode=cache");
  return settings;
}

Bytes dram_reads(const Result& result) {
  return memory(result, "dram").traffic.reads.bytes;
}

std::string load(const std::string& bytes, const std::string& more = "") {
  return trace(tensor("a", bytes, "dram") + tensor("b", bytes, "l1:0"),
               R"({"op": "copy", "from": "a", "to": "b"},)" + more);
}

TEST_CASE("l2 cache: a second read costs no DRAM traffic once the data fits") {
  const std::string twice = load("1048576", R"({"op": "copy", "from": "a", "to": "b"})");
  const auto results =
      run_all({{twice, cached({"l2.size=256KiB"})}, {twice, cached({"l2.size=2MiB"})}});
  CHECK(dram_reads(results[0]) == 2_MiB);
  CHECK(dram_reads(results[1]) == 1_MiB);
  CHECK(results[1].time < results[0].time);
  CHECK(memory(results[1], "l2").traffic.reads.bytes == 2_MiB);
}

TEST_CASE("l2 cache: the tensor between two layers is not read from DRAM") {
  const std::string layers =
      trace(tensor("x", "512, 512", "dram") + tensor("y", "512, 512", "dram") +
                tensor("z", "512, 512", "dram"),
            R"({"op": "relu", "inputs": ["x"], "to": "y"},
               {"op": "relu", "inputs": ["y"], "to": "z"})");
  const auto results = run_all({{layers, cached()}, {layers, cached({"l2.write_allocate=false"})}});
  CHECK(dram_reads(results[0]) == 256_KiB);
  CHECK(results[0].cache->dirty_lines == 2 * 512 * 512 / 128);
  CHECK(dram_reads(results[1]) == 512_KiB);

  Result tampered = results[0];
  --tampered.cache->dirty_lines;
  CHECK_THROWS_WITH(audit(tampered), Contains("the cache dirtied"));
}

TEST_CASE("l2 cache: fills share the width of their bank") {
  const Result result =
      run_one({load("4096"), cached({"l2.line=64B", "l2.banks=1", "l2.bank_width=16B"})});
  CHECK(result.cache->fills == 64);
  // 256 cycles to write the lines, and as many to read them.
  CHECK(memory(result, "l2").traffic.reads.max >= 512_ns);
}

TEST_CASE("l2 cache: misses reach the rate of the channels behind it") {
  std::string tensors;
  for (const std::string core : {"0", "1", "2", "3"}) {
    tensors += tensor("a" + core, "1048576", "dram") + tensor("b" + core, "1048576", "l1:" + core);
  }
  const std::string streams = trace(tensors, R"(
      {"op": "copy", "from": "a0", "to": "b0"}, {"op": "copy", "from": "a1", "to": "b1"},
      {"op": "copy", "from": "a2", "to": "b2"}, {"op": "copy", "from": "a3", "to": "b3"})");
  const auto results = run_all({{streams, cached({"dram.channels=2"})},
                                {streams, {"dram.channels=2"}},
                                {streams, cached({"dram.channels=32", "l2.banks=64"})},
                                {streams, {"dram.channels=32"}}});
  for (const std::size_t i : {0, 2}) {
    CHECK(results[i].time.real() == Approx(results[i + 1].time.real()).epsilon(0.05));
  }
}

TEST_CASE("l2 cache: a Zipf gather finds its hot rows") {
  constexpr int rows = 1'000'000;
  constexpr int lookups = 8000;
  const auto gather = [](const std::string& values) {
    return trace(tensor("table", "1000000, 128", "dram") + tensor("rows", "8000, 128", "l1:0") +
                     tensor("picks", "8000", "dram", "i32", R"("values": )" + values),
                 R"({"op": "gather", "table": "table", "indices": "picks", "to": "rows"})");
  };
  const std::string zipf = gather(R"({"zipf": 1.05, "seed": 1})");
  const auto results =
      run_all({{zipf, cached()}, {gather(R"({"uniform": true, "seed": 1})"), cached()}, {zipf}});

  // A row is a line, and only its first use misses. So misses are the distinct rows drawn.
  double weight = 0;
  for (int rank = 1; rank <= rows; ++rank) weight += std::pow(rank, -1.05);
  double distinct = 0;
  for (int rank = 1; rank <= rows; ++rank) {
    distinct += 1 - std::pow(1 - std::pow(rank, -1.05) / weight, lookups);
  }
  const auto row_misses = [](const Result& result) {
    constexpr std::uint64_t index_lines = lookups * 4 / 128;
    return static_cast<double>(result.cache->reads.misses - index_lines);
  };
  CHECK(row_misses(results[0]) == Approx(distinct).epsilon(0.05));
  CHECK(row_misses(results[1]) > 0.99 * lookups);
  CHECK(dram_reads(results[0]).real() < 0.55 * dram_reads(results[2]).real());
  CHECK(results[0].time < results[1].time);
}

TEST_CASE("l2 cache: every policy loses no byte with depth-1 queues and random delays") {
  std::vector<Experiment> experiments;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    std::vector<std::string> settings = cached(
        {R"(host.reaches=["dram", "l2", "l1"])", "cores.reaches_other_l1=true", "cores.count=2",
         "dma.packet=64B", "host.latency=30ns", "l2.size=1025KiB", "l2.scratchpad=1MiB",
         "l2.line=32B", "l2.ways=2", "pcie.channels=3", "pcie.credits.posted_headers=1",
         "pcie.credits.non_posted_headers=1", "pcie.generation=6",
         std::string("l2.replacement=") + std::array{"lru", "fifo", "random"}[seed % 3],
         seed % 2 == 0 ? "l2.write_policy=write_back" : "l2.write_policy=write_through",
         seed % 4 < 2 ? "l2.write_allocate=true" : "l2.write_allocate=false"});
    for (const char* key : {"fabric.queue", "l2.queue", "l2.miss_registers", "l2.write_buffers",
                            "host.queue", "dram.controller.port_queue",
                            "dram.controller.read_queue", "dram.controller.write_queue"}) {
      if (seed < 8) settings.push_back(std::string(key) + "=1");
    }
    Random random(seed);
    experiments.push_back({.workload = random_moves(random, 60),
                           .settings = settings,
                           .verify = true,
                           .jitter_seed = seed});
  }
  for (const Result& result : run_all(experiments)) {
    CHECK(result.verified == bytes_moved(result));
    CHECK(result.cache->evictions > 0);
  }
}

TEST_CASE("l2 cache: what cannot work is refused with the key that helps") {
  const auto load_with = [](const std::string& setting) {
    return load_config("generic", cached({setting}));
  };
  CHECK_THROWS_WITH(load_with("l2.scratchpad=16MiB"), Contains("no room for the cache"));
  CHECK_THROWS_WITH(load_with("l2.ways=7"), Contains("not a whole number of sets"));
  CHECK_THROWS_WITH(load_with("l2.size=64GiB"), Contains("make it smaller"));
  CHECK_THROWS_WITH(
      load_with(
          R"(dram={"channels": 1, "pseudo_channels": 1, "bank_groups": 1, "banks_per_group": 1,
                                       "rows": 129, "columns": 4})"),
      Contains("l2.line: 128 B does not divide"));
  CHECK_THROWS_WITH(load_with("dram=null"), Contains("add 'dram'"));
  CHECK_THROWS_WITH(run_one({trace(tensor("t", "64", "l2"), R"({"op": "barrier"})"), cached()}),
                    Contains("set l2.scratchpad"));
}

}  // namespace
}  // namespace millrace::test
