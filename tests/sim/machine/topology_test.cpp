#include "sim/machine/topology.hpp"

#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using MemoryIds = std::vector<MemoryId>;

// Its memories are l2, wmem, dram, host, l1:0 and l1:1, numbered in that order.
Topology two_cores(std::vector<std::string> settings = {}) {
  settings.insert(settings.begin(), {"cores.count=2", "dma.system.count=1", "pcie.channels=1",
                                     "memories.wmem.size=64KiB"});
  return Topology(load_config("generic", settings));
}

MemoryIds reach_of(const Topology& topology, Unit unit) {
  MemoryIds ids;
  for (MemoryId id = 0; id < topology.memories().size(); ++id) {
    if (topology.reaches(unit, id)) ids.push_back(id);
  }
  return ids;
}

TEST_CASE("topology: a further memory is not taken for L2, even where it comes first") {
  const Topology whole = two_cores({"l2.mode=cache"});
  CHECK(whole.memories().l2() == 0U);
  CHECK(whole.memories()[1].kind == MemoryKind::sram);
  CHECK(whole.memories().dram() == 2U);
  CHECK(whole.memories().host() == 3U);
  CHECK(whole.cache() == 0U);
  CHECK_FALSE(two_cores().cache());

  const Topology bare = two_cores({"l2=null", "host=null"});
  CHECK(bare.memories()[0].kind == MemoryKind::sram);
  CHECK_FALSE(bare.memories().l2());
  CHECK_FALSE(bare.memories().host());
}

TEST_CASE("topology: a list of names gives memories in its order, and l1 those of some cores") {
  const MemoryMap memories = two_cores().memories();
  CHECK(memories.resolve({"dram", "l1", "wmem"}) == MemoryIds{2, 4, 5, 1});
  CHECK(memories.resolve({"l1", "l2"}, 1, 1) == MemoryIds{5, 0});
  CHECK(memories.resolve({"l1", "l2"}, 0, 0) == MemoryIds{0});
  CHECK(two_cores({"l2=null"}).memories().resolve({"l2", "dram"}) == MemoryIds{1});
}

TEST_CASE("topology: each kind of requester reaches its own set of memories") {
  using enum Unit::Kind;
  const Topology closed = two_cores({"cores.engines.matrix.ports.memories=wmem"});
  CHECK(reach_of(closed, {core_dma, 1}) == MemoryIds{0, 1, 2, 5});
  CHECK(reach_of(closed, {accesses, 0}) == MemoryIds{0, 1, 2, 4});
  CHECK(reach_of(closed, {system_dma, 0}) == MemoryIds{0, 1, 2});
  CHECK(reach_of(closed, {pcie_dma, 0}) == MemoryIds{2, 3});
  CHECK(reach_of(closed, {engine, 1, 0}) == MemoryIds{1, 5});
  CHECK(reach_of(closed, {engine, 1, 1}) == MemoryIds{5});
  CHECK_FALSE(closed.l1s_are_on_fabric());

  const Topology by_core = two_cores({"cores.overrides.0.reaches_other_l1=true"});
  CHECK(reach_of(by_core, {core_dma, 0}) == MemoryIds{0, 1, 2, 4, 5});
  CHECK(reach_of(by_core, {core_dma, 1}) == MemoryIds{0, 1, 2, 5});
  CHECK(reach_of(by_core, {system_dma, 0}) == MemoryIds{0, 1, 2});
  CHECK(by_core.l1s_are_on_fabric());

  const Topology by_host = two_cores({"host.reaches=l1"});
  CHECK(reach_of(by_host, {pcie_dma, 0}) == MemoryIds{3, 4, 5});
  CHECK(by_host.l1s_are_on_fabric());
}

TEST_CASE("topology: links are listed with their kind and their place on the fabric") {
  using enum LinkKind;
  using LinkRow = std::tuple<std::string, LinkKind, std::size_t, std::size_t>;
  const Topology topology = two_cores({"host.reaches=l1"});
  std::vector<LinkRow> rows;
  for (const LinkInfo& link : topology.links()) {
    rows.emplace_back(link.name, link.kind, link.index, link.port);
  }
  // DRAM is target 2, and has lanes in place of ports.
  CHECK(rows == std::vector<LinkRow>{{"pcie", host, 0, 0},
                                     {"fabric.core0.dma", requester_port, 0, 0},
                                     {"fabric.core1.dma", requester_port, 1, 0},
                                     {"fabric.system0.dma", requester_port, 2, 0},
                                     {"fabric.pcie.dma", requester_port, 3, 0},
                                     {"fabric.core0.accesses", requester_port, 4, 0},
                                     {"fabric.core1.accesses", requester_port, 5, 0},
                                     {"fabric.l2.port0", memory_port, 0, 0},
                                     {"fabric.l2.port1", memory_port, 0, 1},
                                     {"fabric.wmem.port0", memory_port, 1, 0},
                                     {"fabric.l1:0.port0", memory_port, 3, 0},
                                     {"fabric.l1:1.port0", memory_port, 4, 0}});
}

TEST_CASE("topology: a result says of what kind each memory and requester is") {
  const Result result =
      run_one({.workload = trace(tensor("a", "64", "dram") + tensor("b", "64", "wmem"),
                                 R"({"op": "copy", "from": "a", "to": "b"})"),
               .settings = {"memories.wmem.size=64KiB"}});
  using MemoryRow = std::pair<MemoryKind, std::size_t>;
  std::vector<MemoryRow> rows;
  for (const MemoryResult& each : result.memories) rows.emplace_back(each.kind, each.index);
  using enum MemoryKind;
  CHECK(rows == std::vector<MemoryRow>{{host, 0}, {dram, 0}, {l2, 0}, {sram, 1}, {l1, 0}});

  const Unit vector = requester(result, "core2.vector").unit.value();
  CHECK(vector.kind == Unit::Kind::engine);
  CHECK(vector.index == 2);
  CHECK(vector.engine == 1);
  CHECK(requester(result, "system1.dma").is_dma());
  CHECK_FALSE(requester(result, "core0.accesses").is_dma());
}

}  // namespace
}  // namespace millrace::test
