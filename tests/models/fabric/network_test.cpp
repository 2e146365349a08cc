#include "models/fabric/noc/network.hpp"

#include <array>
#include <map>
#include <set>

#include "tests/support/seeds.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using noc::Cycle;
using noc::MessageClass;
using noc::NodeId;
using noc::Port;

// Routers of 3 cycles and links of 1, with 3 cycles in and out: 4 H + L + 5 for L flits over H
// links.
FabricParams textbook(FabricKind kind, std::uint64_t columns, std::uint64_t rows) {
  return {.kind = kind,
          .latency = 3_cycles,
          .network = {.columns = columns, .rows = rows, .buffer = 8}};
}

struct NetworkRig {
  explicit NetworkRig(const FabricParams& params)
      : grid(params, 1),
        network(params, grid, noc::Routing(params.network.routings[0]),
                {[this](const noc::Delivery& delivery) {
                  arrivals[delivery.tag][delivery.node] = delivery.arrived;
                }}) {}

  std::uint64_t send(NodeId source, NodeId destination, std::uint32_t flits, Cycle when = 0,
                     MessageClass kind = MessageClass::request) {
    network.send(
        {.source = source, .destination = destination, .flits = flits, .kind = kind, .tag = sent},
        when);
    return sent++;
  }
  std::uint64_t multicast(NodeId source, const std::vector<NodeId>& destinations,
                          std::uint32_t flits) {
    const auto tree =
        std::make_shared<noc::MulticastTree>(grid, network.routing(), source, destinations);
    network.send({.source = source,
                  .flits = flits,
                  .kind = MessageClass::multicast,
                  .tag = sent,
                  .tree = tree},
                 0);
    return sent++;
  }
  Cycle arrival(std::uint64_t tag) {
    network.run_until(noc::never);
    return arrivals.at(tag).begin()->second;
  }
  std::uint64_t flits_on(NodeId node, Port port) const {
    std::vector<noc::LinkStats> all;
    network.append_stats(all);
    return all.at(node * noc::port_count + static_cast<std::size_t>(port)).flits;
  }

  noc::Grid grid;
  noc::Network network;
  std::uint64_t sent = 0;
  std::map<std::uint64_t, std::map<NodeId, Cycle>> arrivals;
};

TEST_CASE("network: a lone packet takes its routers, links and flits, however it is cut up") {
  const Cycle router = GENERATE(1U, 3U, 700U);
  const Cycle link = GENERATE(0U, 1U, 5U);
  const std::uint32_t flits = GENERATE(1U, 9U, 17U, 257U, 5000U);
  for (const std::uint64_t buffer : {Cycle{0}, router + 2 * link + 1, router + 2 * link + 2}) {
    for (const std::uint64_t turns : {0U, 1U, 4U}) {
      FabricParams params = textbook(FabricKind::mesh, 4, 3);
      params.network = {.columns = 4,
                        .rows = 3,
                        .router_latency = Cycles{router},
                        .link_latency = Cycles{link},
                        .buffer = buffer,
                        .turns = turns};
      CAPTURE(router, link, flits, buffer, turns);
      NetworkRig rig(params);
      const auto far = rig.send(0, 11, flits, 10);
      const auto home = rig.send(5, 5, flits, 10);
      CHECK(rig.arrival(far) == 10 + 6 * router + 5 * link + 3 + flits - 1);
      CHECK(rig.arrival(home) == 10 + router + 3 + flits - 1);
    }
  }
}

TEST_CASE("network: a buffer that does not cover a credit's round trip slows a packet") {
  FabricParams params = textbook(FabricKind::mesh, 4, 1);
  params.network.buffer = 4;
  NetworkRig rig(params);
  // Each four flits after the first wait out the rest of a round trip of 6 cycles.
  CHECK(rig.arrival(rig.send(0, 3, 16)) == (4 * 3 + 16 + 5) + 3 * (6 - 4));
}

TEST_CASE("network: routes follow the order of dimensions and the ways of the links") {
  struct Route {
    FabricKind kind;
    std::string routing;
    Port first;
    Cycle hops;
  };
  // From (1, 1) to (0, 4) on 5 x 5 nodes.
  for (const auto& [kind, routing, first, hops] :
       {Route{FabricKind::mesh, "xy", Port::x_down, 1 + 3},
        Route{FabricKind::mesh, "yx", Port::y_up, 3 + 1},
        Route{FabricKind::torus, "yx", Port::y_down, 2 + 1},
        Route{FabricKind::torus, "+x+y", Port::x_up, 4 + 3},
        Route{FabricKind::torus, "-y-x", Port::y_down, 2 + 1}}) {
    CAPTURE(routing);
    FabricParams params = textbook(kind, 5, 5);
    params.network.routings = {routing};
    NetworkRig rig(params);
    CHECK(rig.arrival(rig.send(6, 20, 2)) == 4 * hops + 2 + 5);
    CHECK(rig.flits_on(6, first) == 2);
  }
}

TEST_CASE("network: packets share a link by turns, or with one channel wait for each other") {
  const auto arrivals = [](std::uint64_t channels, Arbitration arbitration) {
    FabricParams params = textbook(FabricKind::mesh, 3, 1);
    params.network.virtual_channels = channels;
    params.arbitration = arbitration;
    NetworkRig rig(params);
    // Both heads are ready for the link out of node 1 in cycle 7.
    const auto through = rig.send(0, 2, 8);
    const auto joining = rig.send(1, 2, 8, 4);
    return std::set{rig.arrival(through), rig.arrival(joining)};
  };
  constexpr Cycle alone = 4 * 2 + 8 + 5;
  CHECK(arrivals(2, Arbitration::round_robin) == std::set{alone + 4, alone + 8});
  CHECK(arrivals(2, Arbitration::interleaved) == std::set{alone + 7, alone + 8});
  CHECK(arrivals(2, Arbitration::priority) == std::set{alone, alone + 8});
  // A channel idles for a cycle between two packets.
  CHECK(arrivals(1, Arbitration::round_robin) == std::set{alone, alone + 9});
}

TEST_CASE("network: a closed node backs its class up to the source, and no other class") {
  FabricParams params = textbook(FabricKind::mesh, 2, 1);
  params.network.virtual_channels = 1;
  NetworkRig rig(params);
  rig.network.set_closed(1, MessageClass::request, true, 0);
  for (int i = 0; i < 10; ++i) rig.send(0, 1, 4);
  CHECK(rig.arrival(rig.send(0, 1, 4, 100, MessageClass::reply)) == 100 + 4 + 4 + 5);
  CHECK(rig.arrivals.size() == 1);
  CHECK(rig.flits_on(0, Port::injection) == 2 * 8 + 4);  // two full buffers, and the reply

  rig.network.set_closed(1, MessageClass::request, false, 1000);
  CHECK(rig.arrival(9) == 1000 + 9 * 5 + 3 + 3);
}

TEST_CASE("network: a multicast takes each link of its tree once, and is nowhere late") {
  NetworkRig rig(textbook(FabricKind::mesh, 3, 3));
  const auto tag = rig.multicast(3, {0, 2, 3, 5, 8}, 40);
  rig.network.run_until(noc::never);
  const auto over = [](Cycle hops) { return 4 * hops + 40 + 5; };
  CHECK(rig.arrivals[tag] ==
        std::map<NodeId, Cycle>{
            {0, over(1)}, {2, over(3)}, {3, over(0)}, {5, over(2)}, {8, over(3)}});
  CHECK(rig.flits_on(3, Port::injection) == 40);
  CHECK(rig.flits_on(3, Port::x_up) == 40);
  CHECK(rig.flits_on(4, Port::ejection) == 0);
}

TEST_CASE("network: an overloaded grid of any kind delivers every packet") {
  for (const std::uint64_t seed : seeds(60)) {
    CAPTURE(seed);
    Random random(seed);
    const FabricKind kind =
        std::array{FabricKind::mesh, FabricKind::torus, FabricKind::ring}[random.below(3)];
    const std::uint64_t columns = between(random, 1, 8);
    FabricParams params = textbook(kind, columns, between(random, 1, 5));
    const bool is_mesh = kind == FabricKind::mesh;
    params.network.routings = {is_mesh ? one_of(random, {"xy", "yx"})
                                       : one_of(random, {"xy", "yx", "+x+y", "-y-x", "-xy"})};
    params.network.virtual_channels = between(random, is_mesh ? 1 : 2, 3);
    params.network.buffer = between(random, 1, 9);
    NetworkRig rig(params);
    const auto any_node = [&] { return static_cast<NodeId>(random.below(rig.grid.size())); };
    std::size_t owed = 0;
    for (int i = 0; i < 400; ++i) {
      const auto flits = static_cast<std::uint32_t>(between(random, 1, 24));
      std::set<NodeId> nodes{any_node()};
      const NodeId source = any_node();
      if (one_in(random, 3)) {
        while (!one_in(random, 6)) nodes.insert(any_node());
        rig.multicast(source, {nodes.begin(), nodes.end()}, flits);
      } else {
        rig.send(source, *nodes.begin(), flits);
      }
      owed += nodes.size();
    }
    rig.network.run_until(noc::never);
    for (const auto& [tag, nodes] : rig.arrivals) owed -= nodes.size();
    CHECK(owed == 0);
  }
}

TEST_CASE("network: two services share a link by their weights, or as 15 to 1 by precedence") {
  const auto [first, second, ratio] = GENERATE(table<Service, Service, double>({
      {{0, 0, 3}, {1, 0, 1}, 3},
      {{0, 0}, {1, 1}, 15},
  }));
  const NodeId other_source = GENERATE(0U, 1U);
  NetworkRig rig(textbook(FabricKind::mesh, 3, 1));
  constexpr std::uint64_t packets = 600;
  for (std::uint64_t tag = 0; tag < 2 * packets; ++tag) {
    const bool is_first = tag >= packets;
    rig.network.send({.source = is_first ? 0 : other_source,
                      .destination = 2,
                      .flits = 8,
                      .tag = tag,
                      .service = is_first ? &first : &second},
                     0);
  }
  rig.network.run_until(100'000);
  Cycle first_done = 0;
  for (std::uint64_t tag = packets; tag < 2 * packets; ++tag)
    first_done = std::max(first_done, rig.arrivals.at(tag).at(2));
  // By then the link has carried all of the first's flits, and the other's share.
  CHECK(static_cast<double>(first_done) == Approx(packets * 8 * (1 + 1 / ratio)).epsilon(0.02));
}

}  // namespace
}  // namespace millrace::test
