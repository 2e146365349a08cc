#include "models/fabric/noc/network_params.hpp"

namespace millrace {

Parameters NetworkParams::parameters() {
  constexpr KeyRole delay{KeyScaling::delay, ideal::Least{}};
  return {
      {"columns", param::Count{&columns, 0, 4096},
       "Nodes along x. With 0, the grid is the smallest near-square one that gives each endpoint a "
       "node.",
       no_role},
      {"rows", param::Count{&rows, 0, 4096}, "Nodes along y, or 0 likewise.", no_role},
      {"networks", param::Names{&routings},
       "An entry for each separate network: the order in which its packets take the dimensions, "
       "`xy` or `yx`. In a torus or a ring, signs make links go one way, as in `+x+y` or `-y-x`.",
       no_role},
      {"router_latency", param::Latency{&router_latency},
       "Through one router. It takes at least a cycle.", delay},
      {"link_latency", param::Latency{&link_latency}, "From one router to the next.", delay},
      {"virtual_channels", param::Count{&virtual_channels, 1, 64},
       "Of each link, for each class of message. A torus or a ring gives half to each side of its "
       "datelines.",
       KeyRole{.scaling = KeyScaling::detail}},
      {"buffer", param::Count{&buffer, 0, 65536},
       "Flits for each virtual channel of each input. 0 stands for 32, or for the round trip of a "
       "credit if that is longer.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}}},
      {"header_flits", param::Count{&header_flits, 0, 64},
       "Flits before a packet's data. A packet without data has at least one.",
       KeyRole{.ideal = ideal::Least{}}},
      {"max_packet", param::Size{&max_packet, 0_B, 1_GiB},
       "The most data behind one header. 0 is no limit.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Least{}}},
      {"interleave", param::Size{&interleave, 8_B, 1024_GiB},
       "Consecutive addresses stay in one slice of an on-chip memory for this long.", no_role},
      {"l1_reads", param::Count{&l1_reads, 0, 65536},
       "Reads of its L1 that a core serves at a time on each network, each until its reply has "
       "left. 0 is no limit.",
       KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Least{}}},
      {"loopback", param::Flag{&loopback},
       "Whether a DMA engine's copy within its own L1 reads through its router, as it would from "
       "another core.",
       KeyRole{.ideal = ideal::Least{}}},
      {"reservation", param::Choice{&reservation, {"none", "packet", "series"}},
       "Whether a multicast first reserves its tree: for each packet, or once for a series of "
       "packets to the same nodes.",
       KeyRole{.ideal = ideal::Option{"none"}}},
      {"reservation_latency", param::Latency{&reservation_latency},
       "What reserving a tree takes for each hop to its farthest node, besides `latency`.",
       no_role},
      {"turns", param::Count{&turns, 0, 65536},
       "A shortcut: a packet takes turns at a link in pieces of half a buffer, but in no more than "
       "so many. 0, which `--exact` sets, is no limit.",
       no_role},
  };
}

}  // namespace millrace
