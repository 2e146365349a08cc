#include "tests/sim/support/tenants.hpp"

#include <fmt/format.h>

#include <sstream>

#include "sim/io/process/children.hpp"
#include "tests/sim/support/bounds.hpp"
#include "tests/sim/support/random_traces.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// A tenant's first core reads or writes so many KiB of a memory, as fast as it can.
std::string sweep_of(int kib, const std::string& memory = "dram", const std::string& op = "read") {
  return trace(tensor("data", fmt::format("{}, 1024", kib), memory),
               fmt::format(R"({{"op": "{}", "tensor": "data", "core": 0, "size": "4 KiB",
                                "in_flight": 64}})",
                           op));
}

// It loads 4 KiB into its first L1.
std::string small_load() {
  return trace(tensor("data", "4096", "dram") + tensor("tile", "4096", "l1:0"),
               R"({"op": "copy", "name": "load", "from": "data", "to": "tile"})");
}

double gb_s_of(const TenantResult& tenant) {
  return gb_per_s(tenant.traffic.bytes(), tenant.time);
}

TEST_CASE("tenants: priority brings a gather's p99 within 1.5x of its own, and streams keep 80%") {
  const auto with = [](const std::string& access, std::vector<std::string> params) {
    params.insert(params.end(), {"requests=8", "mib=2", "access=" + access});
    return Experiment{.workload = "gather-beside-streams", .params = params};
  };
  const std::string nothing = R"(workload={"params": {"mib": 0, "access": ""}, "ops": []})";
  std::vector<Experiment> experiments{with("read", {"stream." + nothing})};
  for (const char* access : {"read", "write"}) {
    experiments.push_back(with(access, {"search.rate=null", "search." + nothing}));
    experiments.push_back(with(access, {}));
    experiments.push_back(with(access, {"search.priority=1"}));
  }
  const auto results = run_all_tenants(experiments);
  const auto p99 = [](const Result& run) { return tenant(run, "search").traffic.reads.p99.real(); };
  for (const std::size_t first : {1U, 4U}) {
    const Result& streams_alone = results[first];
    const Result& with_priority = results[first + 2];
    CHECK(p99(with_priority) < p99(results[first + 1]));
    CHECK(p99(with_priority) <= 1.5 * p99(results[0]));
    CHECK(gb_s_of(tenant(with_priority, "stream")) >=
          0.8 * gb_s_of(tenant(streams_alone, "stream")));
    CHECK(tenant(with_priority, "stream").time > tenant(with_priority, "search").time);
  }
  CHECK(p99(results[5]) > 2 * p99(results[0]));
}

TEST_CASE("tenants: each counts its own cores and L1s from 0, and has its own bytes and rows") {
  const Result result =
      run_all_tenants(
          {{.workload = tenants_file({tenant_entry("a", small_load(), R"("cores": "1,3")"),
                                      tenant_entry("b", sweep_of(64, "dram", "write"))}),
            .verify = true}})
          .front();
  CHECK(tenant(result, "a").cores == "1,3");
  CHECK(tenant(result, "b").cores == "0,2");
  CHECK(requester(result, "core1.dma").traffic.writes.bytes == 4_KiB);
  CHECK(requester(result, "core0.accesses").traffic.writes.bytes == 64_KiB);
  CHECK(tenant(result, "a").traffic.reads.bytes == 4_KiB);
  CHECK(tenant(result, "a").traffic.writes.bytes == 0_B);
  CHECK(tenant(result, "b").dram_bytes == 64_KiB);
  CHECK(op(result, "a/load").end == tenant(result, "a").time);
  CHECK(op(result, "b/write").end == tenant(result, "b").time);
  CHECK(result.verified == 4_KiB);
}

// Two equal sweeps share a resource 3 : 1. When the first ends, the other has done a third. It does
// the rest alone, so the times are as 4/3 to 2. With priority they are as 16/15 to 2.
TEST_CASE("tenants: weights and priorities count in DRAM, a crossbar, a network and a cache") {
  const auto [memory, settings] = GENERATE(table<std::string, std::vector<std::string>>({
      {"dram", {"dram.channels=1", "dram.controller.refresh=off"}},
      {"l2", {"l2.ports=1", "fabric.width=32 B"}},
      {"l2", {"l2.ports=1", "fabric.width=32 B", "fabric.kind=mesh"}},
      {"dram", {"dram.channels=1", "l2.size=64 KiB", "l2.mode=cache"}},
  }));
  std::vector<Experiment> experiments;
  for (const char* op : {"read", "write"}) {
    for (const char* key : {R"("weight": 3)", R"("priority": 1)"}) {
      experiments.push_back({tenants_file({tenant_entry("other", sweep_of(2048, memory, op)),
                                           tenant_entry("first", sweep_of(2048, memory, op), key)}),
                             settings});
    }
  }
  const auto outcome = run_in_children(1, [&](std::size_t) {
    std::string ratios;
    for (const Result& result : run_all_tenants(experiments))
      ratios += fmt::format("{} ", tenant(result, "first").time.real() / result.time.real());
    return ratios;
  })[0];
  INFO(memory << ' ' << settings.back() << ": " << outcome.output);
  std::istringstream ratios(outcome.output);
  for (const double expected : {2.0 / 3, 8.0 / 15, 2.0 / 3, 8.0 / 15}) {
    double ratio = 0;
    ratios >> ratio;
    CHECK(ratio == Approx(expected).margin(0.04));
  }
}

TEST_CASE("tenants: a stream cannot evict the lines in another tenant's ways of the cache") {
  // The pause outlasts the stream, which is eight times the cache.
  const std::string twice = trace(tensor("data", "128, 1024", "dram"), R"(
      {"op": "read", "tensor": "data", "core": 0, "size": "4 KiB", "stream": "one"},
      {"op": "pause", "time": "100 us", "stream": "one"},
      {"op": "read", "tensor": "data", "core": 0, "size": "4 KiB", "stream": "one"})");
  const auto with = [&](const std::string& keys) {
    return Experiment{
        tenants_file({tenant_entry("stream", sweep_of(2048)), tenant_entry("twice", twice, keys)}),
        {"l2.mode=cache", "l2.size=256 KiB"}};
  };
  const auto results = run_all_tenants({with(""), with(R"("l2": "50%")"), with(R"("l2": "25%")")});
  CHECK(memory(results[0], "dram").traffic.reads.bytes == 2_MiB + 256_KiB);
  CHECK(memory(results[1], "dram").traffic.reads.bytes == 2_MiB + 128_KiB);
  // Nor can it use more than its own ways.
  CHECK(memory(results[2], "dram").traffic.reads.bytes == 2_MiB + 256_KiB);
}

TEST_CASE("tenants: a cap holds a tenant to its bandwidth, and the wait is a cause of its own") {
  const auto results = run_all_tenants(
      {{tenants_file({tenant_entry("capped", sweep_of(1000), R"("bandwidth": "10.24 GB/s")"),
                      tenant_entry("free", sweep_of(1000))})},
       {tenants_file(
           {tenant_entry("dram", sweep_of(1000), R"("dram_bandwidth": "10.24 GB/s")"),
            tenant_entry("l2", sweep_of(1000, "l2"), R"("dram_bandwidth": "1 GB/s")")})}});
  // The last of 250 packets leaves after 249 x 400 ns, and takes less than a microsecond.
  for (const TenantResult& capped : {tenant(results[0], "capped"), tenant(results[1], "dram")}) {
    CHECK(capped.time > 99'600_ns);
    CHECK(capped.time < 100'600_ns);
    CHECK(capped.critical_path[Cause{cause::bandwidth_cap}] > 90_us);
    CHECK(capped.critical_path[Cause{cause::pacing}] == Time{});
  }
  CHECK(tenant(results[0], "free").time < 10_us);
  CHECK(tenant(results[1], "l2").time < 10_us);
}

TEST_CASE("tenants: requests wait for their arrival, and queue if they come too fast") {
  const std::string work = trace("", R"({"op": "pause", "time": "10 us", "stream": "one"})");
  const auto at_rate = [&](const std::string& keys) {
    return Experiment{
        tenants_file({tenant_entry("t", work, keys), tenant_entry("other", small_load())}),
        {"host.launch=1 us"}};
  };
  const auto results = run_all_tenants(
      {at_rate(R"("requests": 5, "rate": 50000)"), at_rate(R"("requests": 5, "rate": 200000)"),
       at_rate(R"("requests": 2000, "rate": 45000, "arrivals": "poisson")")});
  // Each is launched 1 us after it arrives.
  CHECK(tenant(results[0], "t").time == 80_us + 11_us);
  CHECK(tenant(results[0], "t").requests.max == 11_us);
  CHECK(results[0].critical_path[Cause{cause::host_launch}] <= 1_us);
  // The last arrives at 20 us, and ends at 51.
  CHECK(tenant(results[1], "t").requests.max == 31_us);
  // An M/D/1 queue at a load of 0.45 waits 0.45 / (2 x 0.55) of its service time.
  CHECK(tenant(results[2], "t").requests.mean_ns == Approx(11'000 + 4'091).epsilon(0.05));
}

TEST_CASE("tenants: random arrivals do not depend on the order of the tenants") {
  const std::string random =
      tenant_entry("t", small_load(), R"("requests": 8, "rate": 1000, "arrivals": "poisson")");
  const std::string other = tenant_entry("other", small_load());
  const auto results =
      run_all_tenants({{tenants_file({random, other})}, {tenants_file({other, random})}});
  CHECK(results[0].time.real() == Approx(results[1].time.real()).epsilon(0.001));
}

TEST_CASE("tenants: a DMA engine that they share takes the more urgent descriptor next") {
  const auto uploads = [](int count) {
    return trace(tensor("from", "16, 65536", "host") + tensor("to", "16, 65536", "dram"),
                 fmt::format(R"({{"op": "repeat", "count": {}, "index": "i", "ops": [
                                {{"op": "copy", "from": "from[$i]", "to": "to[$i]"}}]}})",
                             count));
  };
  const auto with = [&](const std::string& keys) {
    return Experiment{
        tenants_file({tenant_entry("bulk", uploads(16)), tenant_entry("late", uploads(1), keys)}),
        {"pcie.channels=1"}};
  };
  const auto results = run_all_tenants({with(""), with(R"("priority": 1)")});
  CHECK(tenant(results[0], "late").time == results[0].time);
  // It is at worst the second of 17 equal copies.
  CHECK(tenant(results[1], "late").time.real() < results[1].time.real() * 3 / 17);
}

TEST_CASE("tenants: an address trace is issued by its tenant's core, within its share") {
  const std::string file = write_scratch("two.trace", "0x0 READ 0\n0x40 WRITE 10\n");
  const Result result =
      run_all_tenants({{tenants_file({tenant_entry("load", small_load()),
                                      tenant_entry("trace", file, R"("cores": 2)")})}})
          .front();
  CHECK(requester(result, "core2.accesses").traffic.bytes() == 64_B);
  CHECK(tenant(result, "trace").dram_bytes == 64_B);
}

TEST_CASE(
    "tenants: without any, a crossbar's `priority` lets the lowest requester go first in DRAM") {
  const std::string two_reads = trace(tensor("data", "2, 1048576", "dram"),
                                      R"({"op": "repeat", "count": 2, "index": "c", "ops": [
        {"op": "read", "name": "core$c", "tensor": "data[$c]", "core": "$c", "size": "4 KiB",
         "in_flight": 64}]})");
  const auto results = run_all({{two_reads, {"dram.channels=1"}},
                                {two_reads, {"dram.channels=1", "fabric.arbitration=priority"}}});
  CHECK(op(results[0], "core0").end.real() / results[0].time.real() > 0.95);
  CHECK(op(results[1], "core0").end.real() / results[1].time.real() ==
        Approx(8.0 / 15).margin(0.04));
}

Experiment random_tenants(Random& random) {
  const bool is_grid = random.below(2) == 0;
  RandomMachine machine(random, is_grid);
  while (machine.cores < 2 || !machine.has_dram) machine = RandomMachine(random, is_grid);
  // Each trace is drawn for a machine that is as its tenant's part.
  RandomMachine part = machine;
  part.shared = {"dram"};
  std::vector<std::string> entries;
  const std::uint64_t count = std::min<std::uint64_t>(machine.cores, 2 + random.below(2));
  for (std::uint64_t i = 0; i < count; ++i) {
    std::vector<std::uint64_t> cores;
    for (std::uint64_t core = i; core < machine.cores; core += count) cores.push_back(core);
    part.cores = cores.size();
    std::string keys =
        fmt::format(R"("cores": [{}], "priority": {})", fmt::join(cores, ","), random.below(3));
    if (random.below(2) == 0) keys += fmt::format(R"(, "weight": {})", 1 + random.below(5));
    if (random.below(3) == 0) keys += R"(, "bandwidth": "20 GB/s")";
    if (random.below(3) == 0) keys += R"(, "dram_bandwidth": "5 GB/s")";
    if (random.below(4) == 0) keys += R"(, "requests": 2, "rate": 100000)";
    entries.push_back(tenant_entry(fmt::format("t{}", i), RandomTrace(random, part).text, keys));
  }
  return {.workload = tenants_file(entries), .settings = machine.settings, .verify = true};
}

TEST_CASE("property: random tenants on a random machine all end, with the right bytes") {
  const std::vector<std::uint64_t> all = seeds(12);
  const std::filesystem::path& folder = scratch_folder();
  const auto outcomes = run_in_children(all.size(), [&](std::size_t index) {
    Random random(all[index]);
    Experiment experiment = random_tenants(random);
    if (random.below(3) == 0) experiment.jitter_seed = all[index];
    experiment.workload =
        write_scratch(fmt::format("seed{}.json", all[index]), experiment.workload);
    return broken_bounds(load_config("generic", experiment.settings),
                         run_all_tenants({experiment}).front());
  });
  for (std::size_t index = 0; index < all.size(); ++index) {
    INFO("MILLRACE_SEEDS=" << all[index] << " in " << folder);
    CHECK(outcomes[index].output.empty());
    CHECK(outcomes[index].succeeded);
  }
}

}  // namespace
}  // namespace millrace::test
