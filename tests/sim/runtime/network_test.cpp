#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "sim/io/files/catalog.hpp"
#include "sim/result/network/network_result.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Core 0 is 3 + 2 hops from the one slice of L2, and 1 + 2 from the one DRAM controller.
std::vector<std::string> small_mesh(const std::vector<std::string>& more = {}) {
  std::vector<std::string> settings{
      "fabric.kind=mesh",        "fabric.columns=4",
      "fabric.rows=3",           "fabric.nodes.cores=[[0,0],[1,0],[2,0],[0,1]]",
      "fabric.nodes.l2=[[3,2]]", "fabric.nodes.dram=[[1,2]]"};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

std::string load_from(const std::string& memory, const std::string& more = "",
                      const std::string& bytes = "4096") {
  return trace(tensor("a", bytes, memory) + tensor("b", bytes, "l1:0"),
               R"({"op": "copy", "name": "load", "from": "a", "to": "b")" + more + "}");
}

NetworkLinkResult link_at(const Result& result, const std::string& name) {
  for (const NetworkLinkResult& link : result.network->links) {
    if (name_of(link) == name) return link;
  }
  return {};
}

std::string refusal_of(const Experiment& experiment) {
  try {
    const Compiled compiled(experiment);
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("mesh: a load pays its hops in time and energy, and shows on its links") {
  const Result result = run_one(
      {load_from("l2"), small_mesh({"energy.hop_pj_per_byte=2", "energy.fabric_pj_per_byte=1"})});
  const Time hops = 3_ns * 6 + 1_ns * 5;
  const Time fabric = (hops + 8_ns) + (hops + 8_ns + 8_ns);  // the request; a header and 8 flits
  CHECK(result.time == 100_ns + fabric + (4_ns + 10_ns) + 8_ns + (4_ns + 2_ns));
  CHECK(result.critical_path[cause::fabric_hops] == (hops - 1_ns) * 2);
  CHECK(result.critical_path[cause::fabric_congestion] == Time{});
  CHECK(result.energy.fabric == 4096 * (1 + 5 * 2));
  CHECK(mean_hops(*result.network) == 5);
  CHECK(link_at(result, "(0, 0) +x").flits == 1);
  CHECK(link_at(result, "(3, 2) -x").flits == 9);
  CHECK(link_at(result, "(0, 1) -y").bytes == 4096);
}

TEST_CASE(
    "mesh: streams that share a link are held up by congestion, unless they take two networks") {
  // Cores 0 and 1 write to cores 3 and 2 along one row.
  const auto streams = [](int network) {
    std::string tensors;
    for (int core = 0; core < 4; ++core)
      tensors += tensor(fmt::format("t{}", core), "262144", fmt::format("l1:{}", core));
    return Experiment{
        trace(tensors, fmt::format(R"({{"op": "copy", "from": "t0", "to": "t3", "core": 0}},
        {{"op": "copy", "from": "t1", "to": "t2", "core": 1, "network": {}}})",
                                   network)),
        {"fabric.kind=mesh", "fabric.rows=1", "fabric.width=32B", R"(fabric.networks=["xy","xy"])",
         "cores.reaches_other_l1=true"}};
  };
  const std::vector<Result> results = run_all({streams(0), streams(1)});
  constexpr double flits_of_one = 64 * 129;
  CHECK(to_ns(results[0].time) == Approx(2 * flits_of_one).epsilon(0.03));
  CHECK(to_ns(results[1].time) == Approx(flits_of_one).epsilon(0.04));
  CHECK(results[0].critical_path.main_cause(SocPart::fabric) == cause::fabric_congestion);
  CHECK(results[1].critical_path.main_cause(SocPart::fabric) == cause::fabric_bandwidth);
}

TEST_CASE("mesh: addresses interleave over slices and controllers, and misses cross the network") {
  const std::vector<Result> results =
      run_all({{load_from("l2", "", "65536"), small_mesh({"fabric.nodes.l2=[[3,2],[3,1]]"})},
               {load_from("dram", "", "65536"),
                small_mesh({"fabric.nodes.dram=[[3,0],[3,1],[2,2],[1,2]]"})},
               {load_from("dram", "", "65536"), small_mesh({"l2.mode=cache"})}});
  for (const char* slice : {"(3, 2) in", "(3, 1) in"})
    CHECK(link_at(results[0], slice).bytes == 32768);
  for (const char* controller : {"(3, 0) in", "(3, 1) in", "(2, 2) in", "(1, 2) in"})
    CHECK(link_at(results[1], controller).bytes == 16384);
  for (const char* link : {"(1, 2) in", "(2, 2) +x", "(3, 2) out", "(3, 2) in", "(0, 0) out"})
    CHECK(link_at(results[2], link).bytes == 65536);
}

TEST_CASE("mesh: every preset can be given any network, with a node for each endpoint") {
  for (const std::string& preset : config_catalog.names()) {
    CHECK(load_config(preset, {"fabric.kind=mesh"}).nodes.cores.size() ==
          load_config(preset).cores.size());
    if (load_config(preset).fabric.is_network()) continue;
    for (const std::string kind : {"mesh", "torus", "ring"}) {
      CAPTURE(preset, kind);
      const NodeMap nodes = load_config(preset, {"fabric.kind=" + kind}).nodes;
      std::vector<NodeMap::Nodes> groups = nodes.shared_memories;
      groups.insert(groups.end(), {nodes.cores, nodes.dram, nodes.system_dmas, nodes.pcie});
      std::set<noc::NodeId> taken;
      for (const NodeMap::Nodes& group : groups) {
        for (const noc::NodeId node : group) CHECK(taken.insert(node).second);
      }
    }
  }
}

TEST_CASE("mesh: cores form a rectangle, and the topology knows distances") {
  const Config config = load_config("generic", {"fabric.kind=mesh", "cores.count=64"});
  const Topology topology(config);
  CHECK(topology.grid()->columns() == 9);
  CHECK(topology.grid()->rows() == 8);  // 64 cores, 2 slices, 2 DMA engines, DRAM and PCIe
  CHECK(topology.node_of(Unit::dma_of(8)) == 9);
  CHECK(topology.hops(topology.node_of(Unit::dma_of(0)), topology.node_of(Unit::dma_of(63))) ==
        8 + 7);
  const Topology placed(load_config("generic", small_mesh()));
  CHECK(placed.round_trip(Unit::dma_of(0), *placed.memories().dram()) ==
        (8_ns + 3_ns * 4 + 1_ns * 3) * 2);
}

TEST_CASE("mesh: a network that cannot be built is refused") {
  for (const auto& [settings, message] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"fabric.kind=ring"}, "a ring has one row"},
           {{"fabric.networks=xz"}, "expected an order of dimensions"},
           {{"fabric.networks=[]"}, "from 1 to 8 networks"},
           {{"fabric.kind=torus", "fabric.virtual_channels=1"}, "datelines"},
           {{"fabric.columns=4096", "fabric.rows=4096"}, "over the limit"},
           {{"fabric.nodes.l2=[[4,0]]"}, "0 to 3"},
           {{"fabric.nodes.l2=[1,0]"}, "a node as [x, y]"},
           {{"fabric.nodes.l2=[]"}, "expected from 1"},
           {{"fabric.nodes.l3=[[0,0]]"}, "l3"},
           {{"dram.channels=1", "fabric.nodes.dram=[[0,0],[1,1]]"}, "from 1 to 1"},
           {{"cores.count=5"}, "the machine has 5"}}) {
    CHECK_THAT(refusal_of({load_from("l2"), small_mesh(settings)}), Catch::Contains(message));
  }
  CHECK_THAT(refusal_of({load_from("l2", R"(, "network": 1)"), small_mesh()}),
             Catch::Contains("there is no network 1"));
  CHECK_THAT(refusal_of({load_from("l2", R"(, "network": 1)")}),
             Catch::Contains("being a crossbar"));
  CHECK_THAT(refusal_of({load_from("l2", R"(, "via": "core:0", "network": 1)")}),
             Catch::Contains("take network 0"));
}

TEST_CASE("not_before: an operation waits for its time, and holds up no other") {
  const std::string tensors = tensor("a", "4096", "l2") + tensor("b", "3, 4096", "l1:0") +
                              tensor("h", "64, 64", "l2") + tensor("y", "64, 64", "l2");
  const std::vector<Result> results = run_all(
      {{trace(
            tensors,
            R"({"op": "copy", "name": "late", "from": "a", "to": "b[0]", "not_before": "4000 cycles"},
          {"op": "repeat", "count": 1, "not_before": "1 us", "ops": [{"op": "copy", "name": "early", "from": "a", "to": "b[1]"}]},
          {"op": "copy", "name": "free", "from": "a", "to": "b[2]"})"),
        {"cores.clock=2GHz"}},
       {trace(
           tensors,
           R"({"op": "matmul", "a": "h", "b": "h", "to": "y", "name": "tiled", "not_before": "3 us"})")}});
  CHECK(op(results[0], "late").start == 2_us);
  CHECK(op(results[0], "early").start == 1_us);
  CHECK(op(results[0], "free").start == Time{});
  CHECK(results[0].critical_path[cause::pacing] == 2_us);
  CHECK(op(results[1], "tiled").start == 3_us);
}

TEST_CASE("not_before: it counts the time that fast-forward leaves out") {
  const std::string tensors = tensor("a", "262144", "dram") + tensor("b", "262144", "l1:0") +
                              tensor("c", "64", "l1:1") + tensor("d", "64", "l2");
  const std::string rounds = R"({"op": "repeat", "count": 6000, "index": "i", "ops": [
      {"op": "pause", "name": "tick$i", "time": "10 us", "stream": 1}, {"op": "copy", "after": "tick$i", "from": "a", "to": "b"}]},)";
  const std::string late =
      R"({"op": "copy", "name": "late", "from": "c", "to": "d", "not_before": "70 ms"},)";
  const std::vector<Result> results = run_all(
      {{trace(tensors, rounds + late)}, {trace(tensors, late + rounds), {"dram.channels=1"}}});
  CHECK(results[0].left_out > 10'000_us);
  for (const Result& result : results) CHECK(op(result, "late").start == 70'000_us);
}

Json run_packets(const std::string& text, std::vector<std::string> more = {}) {
  more.insert(more.begin(), {"run", "generic", write_scratch("list.packets", text), "--json=-",
                             "--set=fabric.kind=mesh", "--set=fabric.columns=4",
                             "--set=fabric.rows=4", "--set=fabric.latency=3cycles"});
  const auto outcome = run_program(more);
  return outcome.status == 0 ? Json::parse(outcome.out) : Json(outcome.err);
}

TEST_CASE("packets: rows go straight to the network, and a window of them is measured") {
  const std::string rows = "cycle,source,destination,flits\n0,0,15,4\n200,5,5,1\n100,3,0,16\n";
  const Json all = run_packets(rows);
  CHECK(all["network"]["packet_latency_ns"]["max"] == 4 * 6 + 4 + 5);
  CHECK(all["network"]["packet_latency_ns"]["mean"] == (33 + 6 + 33) / 3);
  CHECK(all["time_ns"] == 200 + 6);
  const Json window = run_packets(rows, {"--param=measure_from=101", "--param=measure_until=201"});
  CHECK(window["network"]["packets"] == 1);
  CHECK(window["network"]["packet_latency_ns"]["mean"] == 6);
  CHECK(run_packets("\xEF\xBB\xBF# saved by a spreadsheet\r\nFlits;Cycle;Source;Destination\r\n4; "
                    "0;\"0\";15,0\r\n\r\n")["time_ns"] == 33);
}

TEST_CASE("packets: a bad list is refused at its line") {
  const std::string header = "cycle,source,destination,flits\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {header, "it has no packets"},
           {"0,1,2,3\n", "must be a header"},
           {"cycle,source,destination\n", "lacks the column 'flits'"},
           {header + "0,1,16,1\n", "packets:2: destination: got 16; expected 0 to 15"},
           {header + "0,1,2,0\n", "flits: got 0"},
           {header + "-1,1,2,1\n", "expected a whole number"},
           {header + "0,1,2\n", "expected 4 cells"}}) {
    CHECK_THAT(run_packets(text).dump(), Catch::Contains(message));
  }
  CHECK_THAT(run_packets(header + "0,1,2,1\n", {"--set=fabric.kind=crossbar"}).dump(),
             Catch::Contains("needs a network on chip"));
  CHECK_THAT(run_packets(header + "0,1,2,1\n", {"--param=measure_from=1"}).dump(),
             Catch::Contains("none of its packets"));
}

}  // namespace
}  // namespace millrace::test
