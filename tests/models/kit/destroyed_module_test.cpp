// Modules that are destroyed while the simulation goes on. The sanitizers see any use of them.

#include "models/core/core.hpp"
#include "models/core/vector_model.hpp"
#include "tests/models/kit/foreign_platform.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"

namespace millrace::test::foreign {
namespace {

void run_for(Time time) {
  sc_core::sc_start(sc_time::from_value(time.count()));
}

// A requester, a crossbar, a cache, a link and the host's memory, with 64 accesses to make.
struct Chain {
  explicit Chain(bool has_cache) {
    for (std::uint64_t i = 0; i < 32; ++i) {
      requester->write(i * 2048, 1_KiB);
      requester->read(i * 2048 + 1024, 1_KiB);
    }
    requester->socket().bind(crossbar->input(0));
    if (has_cache) {
      cache = std::make_unique<Cache>(fresh_name(), CacheParams{}, Cache::Sizes{8_KiB, 1_MiB},
                                      banks, 1);
    }
    crossbar->output(0, 0).bind(has_cache ? cache->socket(0) : link->device_socket(0, false));
    idle.socket.bind(has_cache ? cache->socket(1) : link->device_socket(0, true));
    for (const bool writes : {false, true}) {
      if (has_cache) cache->memory_socket(0, writes).bind(link->device_socket(0, writes));
      link->host_socket(writes).bind(host->socket(writes ? 1 : 0));
    }
  }

  std::unique_ptr<Requester> requester = std::make_unique<Requester>(fresh_name());
  std::unique_ptr<Crossbar> crossbar = std::make_unique<Crossbar>(
      fresh_name(), FabricParams{}, 1, std::vector<Crossbar::Route>{{{Address{}, 1_MiB}, 1}});
  Sram banks{fresh_name(), {.size = 8_KiB}, 0};
  std::unique_ptr<Cache> cache;
  std::unique_ptr<PcieLink> link =
      std::make_unique<PcieLink>(fresh_name(), PcieParams{.channels = 1});
  std::unique_ptr<HostMemory> host =
      std::make_unique<HostMemory>(fresh_name(), HostParams{.size = 1_MiB}, 2);
  Processor idle{fresh_name()};
};

TEST_CASE("destroyed module: those behind it finish what it had sent") {
  const std::vector<std::function<void(Chain&)>> cuts{
      [](Chain& chain) { chain.requester.reset(); }, [](Chain& chain) { chain.crossbar.reset(); },
      [](Chain& chain) { chain.cache.reset(); }, [](Chain& chain) { chain.link.reset(); }};
  std::deque<Chain> chains;
  for (std::size_t i = 0; i < cuts.size(); ++i) chains.emplace_back(i < 3);
  run_for(300_ns);
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    CHECK(chains[i].host->traffic().in_flight() > 0);
    cuts[i](chains[i]);
  }
  sc_core::sc_start();
  for (const Chain& chain : chains) CHECK(chain.host->traffic().in_flight() == 0);
}

TEST_CASE("destroyed module: a DMA engine's and a core's packets outlast them") {
  const AddressRange l1{Address{1U << 30U}, 1_MiB};
  auto dma = std::make_unique<DmaEngine>("dma", DmaParams{});
  auto accesses = std::make_unique<AccessUnit>("accesses", Clock{}, l1);
  auto engine = std::make_unique<Engine>("engine", std::make_shared<VectorModel>(),
                                         SramParams{.size = 1_MiB});
  DramController dram("dram", device("ddr4-3200"), 7);
  std::size_t port = 0;
  for (const bool writes : {false, true}) {
    dma->socket(Side::fabric, writes).bind(dram.socket(port++));
    accesses->socket(Side::fabric, writes).bind(dram.socket(port++));
    accesses->socket(Side::local, writes).bind(dram.socket(port++));
  }
  engine->socket().bind(dram.socket(port));
  std::size_t ended = 0;
  const Completion count = [&](const Ending&) { ++ended; };
  dma->submit({{Address{}, Address{1U << 20U}, 1_MiB}}, count);
  accesses->submit(
      {.next = [] { return millrace::Access{{Address{}, 4_KiB}, false}; }, .most_in_flight = 4},
      count);
  engine->submit(VectorWork{}, {.cycles = 100_cycles, .read = 1_MiB}, count, {});
  run_for(2_us);
  CHECK(dma->traffic().in_flight() > 0);
  CHECK(accesses->traffic().in_flight() > 0);
  CHECK(engine->traffic().in_flight() > 0);
  dma.reset();
  accesses.reset();
  engine.reset();
  sc_core::sc_start();
  CHECK(dram.traffic().in_flight() == 0);
  CHECK(ended == 0);
}

TEST_CASE("destroyed module: a target leaves its requests unanswered, and later ones fail") {
  struct Rig {
    std::unique_ptr<Target> target;
    Processor processor{fresh_name()};
    Access held{reading, 0, Data(4096)}, delayed{reading, 0, Data(4)};
    sc_core::sc_process_handle thread;
  };
  std::deque<Rig> rigs;
  for (const std::string& kind : target_kinds) {
    Rig* rig = &rigs.emplace_back();
    rig->target = std::make_unique<Target>(kind);
    rig->processor.socket.bind(*rig->target->socket);
    rig->held.set_address(rig->target->base);
    rig->delayed.set_address(rig->target->base);
    rig->thread = sc_core::sc_spawn([rig] { rig->processor.call(rig->held); });
    sc_core::sc_spawn([rig] { rig->processor.call(rig->delayed, 50_ns); });
  }
  run_for(3_ns);
  for (Rig& rig : rigs) rig.target.reset();
  run_threads({[&] {
    sc_core::wait(1, sc_core::SC_US);
    for (Rig& rig : rigs) {
      CHECK(!rig.thread.terminated());
      rig.thread.kill();
      CHECK(rig.delayed.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE);
      CHECK(rig.processor.peek(0, 4).empty());
    }
  }});
}

TEST_CASE("destroyed module: a crossbar's other routes go on when a memory is gone") {
  Processor processor("processor");
  Crossbar crossbar("crossbar", {.latency = 5_cycles}, 1,
                    {{{Address{}, 4_KiB}, 1}, {{Address{4096}, 4_KiB}, 1}});
  auto gone = std::make_unique<FixedMemory>("gone", 10_ns);
  FixedMemory memory("memory", 10_ns);
  processor.socket.bind(crossbar.input(0));
  crossbar.output(0, 0).bind(gone->socket(0));
  crossbar.output(1, 0).bind(memory.socket(0));
  sc_core::sc_spawn([&] {
    sc_core::wait(2, sc_core::SC_NS);
    gone.reset();
  });
  run_threads({[&] {
    Access crossing(reading, 0, Data(4));
    CHECK(processor.call(crossing) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    const Time before = now();
    Access other(reading, 4096, Data(4));
    CHECK(processor.call(other) == tlm::TLM_OK_RESPONSE);
    CHECK(now() - before == 6_ns + 10_ns + 6_ns);
  }});
}

}  // namespace
}  // namespace millrace::test::foreign
