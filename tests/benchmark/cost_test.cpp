// Guards the simulator's speed by counts, which do not depend on the machine or its load.

#include <fmt/core.h>

#include "models/dram/dram_controller.hpp"
#include "models/dram/dram_replay.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/runtime/simulation.hpp"
#include "sim/study/run.hpp"
#include "tests/benchmark/allocations.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/pattern.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Words = std::vector<std::string>;

std::unique_ptr<Workload> benchmark_workload(const std::string& name, const Words& params) {
  return open_workload(source_path("tests/benchmark/workloads/" + name), params);
}

// For each packet that DRAM served, without building the machine.
struct Counts {
  double events, allocations, decisions;
};

Counts count(const std::string& preset, const Words& settings, Workload& workload) {
  const Config config = load_config(preset, settings);
  const Topology topology(config);
  Compiler compiler(config, topology, workload);
  Simulation simulation(config, topology, compiler, false);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  const std::uint64_t allocated = allocations();
  sc_core::sc_start();
  const std::uint64_t allocated_since = allocations() - allocated;
  const Time end = simulation.take_result().time;

  const Soc& soc = simulation.soc();
  const auto& dram = static_cast<DramController&>(soc.memory(*soc.memory_map().dram()));
  const auto each = [&](std::uint64_t total) {
    return static_cast<double>(total) /
           static_cast<double>(dram.traffic().reads.issued + dram.traffic().writes.issued);
  };
  const Counts counts{each(events_fired()), each(allocated_since),
                      each(dram.system().total(end).decisions)};
  fmt::print("{:.1f} events, {:.2f} allocations and {:.1f} DRAM decisions for each packet\n",
             counts.events, counts.allocations, counts.decisions);
  return counts;
}

// A load has nine steps: its issue, a bid and an arrival each way across the fabric, the end of its
// data in DRAM, the DMA's data path, and its arrival and end in L1. The rest is for waking the DRAM
// controller and for queues that were full.
constexpr double most_events = 16;

void check_loads(int cores, int channels, double most_decisions) {
  const auto loads = benchmark_workload("loads.json", {fmt::format("cores={}", cores)});
  const Counts counts = count(
      "generic", {fmt::format("cores.count={}", cores), fmt::format("dram.channels={}", channels)},
      *loads);
  CHECK(counts.events < most_events);
  // Operations allocate, and so do queues that grow. One for each packet would exceed this.
  CHECK(counts.allocations < 1);
  CHECK(counts.decisions < most_decisions);
}

// Of a packet's 128 bursts, one channel simulates 16 for all eight; with more channels, 8. A burst
// that has to close a row takes three decisions.
TEST_CASE("cost: of a packet on 4 cores and 8 channels") {
  check_loads(4, 8, 16 * 3);
}

TEST_CASE("cost: of a packet on 64 cores and 128 channels") {
  check_loads(64, 128, 8 * 3);
}

TEST_CASE("cost: decoding keeps most channels in lockstep") {
  const auto layer = open_workload(write_scratch("decoder.json", R"({
      "model_type": "llama", "num_hidden_layers": 1, "hidden_size": 2048, "intermediate_size": 8192,
      "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 4096, "torch_dtype": "float16"})"),
                                   {});
  const Counts counts = count("onnxim-4core", {"dram.controller.force_joins_after=0"}, *layer);
  CHECK(counts.events < most_events);
  // Apart, they would need one or more for each of 128 bursts.
  CHECK(counts.decisions < 32);
}

TEST_CASE("cost: a pause of 26,000 refresh intervals is one event and a few decisions") {
  const auto pauses = benchmark_workload("pauses.json", {"us=100000"});
  const Counts counts = count("generic", {}, *pauses);
  // Nothing overlaps here, so each step has an event of its own, and so has each operation.
  CHECK(counts.events < 2 * most_events);
  CHECK(counts.decisions < 16 * 3);
}

TEST_CASE("cost: a run seldom wakes the kernel") {
  const auto loads = benchmark_workload("loads.json", {});
  run(load_config("generic", {}), *loads);
  // It has 65,536 packets, and returns to the kernel about every tenth of a second.
  CHECK(sc_core::sc_delta_count() < 65'536 / 10);
}

TEST_CASE("cost: reading a line of an address trace allocates nothing") {
  const auto [header, line] = GENERATE(table<std::string, std::string>(
      {{"", "0x1F40 READ 12\n"},
       {"", "12: (128) write 0x1F40\n"},
       {"time_ns;op;address;size\n", "\"1234567,5\";\"write\";\"123456789056\";\"64.0\"\n"}}));
  constexpr int lines = 20'000;
  std::string text = header;
  for (int count = 0; count < lines; ++count) text += line;
  const std::string file = write_scratch("many.trace", text);
  const std::uint64_t allocated = allocations();
  AddressTrace trace(file, "", {});
  int requests = 0;
  while (trace.next_request()) ++requests;
  CHECK(allocations() - allocated < lines / 20);
  CHECK(requests == lines);
}

TEST_CASE("cost: a request of an address trace allocates nothing") {
  const auto [pattern, most_decisions] =
      GENERATE(std::pair{"stream-read", 1.5}, std::pair{"random-read", 4.5});
  constexpr double requests = 50'000;
  DramReplay replay(device("ddr4-3200"));
  Pattern reads(fmt::format("{} count={}", pattern, requests), 64_B);
  const std::uint64_t allocated = allocations();
  const Time end = reads.run(replay);
  CHECK(static_cast<double>(allocations() - allocated) < requests / 100);
  // A hit is one command and a conflict three, and a new arrival may outdate a decision.
  CHECK(static_cast<double>(replay.system().total(end).decisions) < requests * most_decisions);
}

}  // namespace
}  // namespace millrace::test
