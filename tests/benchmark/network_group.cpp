// The network on chip, against BookSim and against the crossbar.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/benchmark/groups.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/validation/network/booksim_cases.hpp"

namespace millrace::test {
namespace {

// A mesh has these cycles over its number of nodes. Fewer would mostly time the programs' starts.
constexpr std::uint64_t node_cycles = 1'920'000;

// Meshes with uniform traffic, with the cycles that BookSim 2 (28f4329) ran and its CPU-seconds for
// them, on a shared AMD EPYC.
struct PacketCase {
  const char* id;
  double cycles, seconds;
};
constexpr std::array<PacketCase, 4> packet_cases{
    {{"m02", 120066, 4.36}, {"m40", 30106, 7.37}, {"m42", 30161, 3.82}, {"m43", 30386, 3.15}}};

// BookSim draws its own packets, at the same rate. It stops once those of one period have arrived.
PacketCase run_booksim(const Setup& setup, const BookSimCase& each, PacketCase found) {
  const std::uint64_t cycles_of_traffic = node_cycles / (each.number("nx") * each.number("ny"));
  const std::string config = fmt::format(
      "topology = mesh; k = {}; n = 2; routing_function = dor; num_vcs = {}; vc_buf_size = {};\n"
      "routing_delay = 0; credit_delay = 1; wait_for_tail_credit = 0; traffic = uniform;\n"
      "packet_size = {}; injection_rate_uses_flits = 1; injection_rate = {}; sim_type = latency;\n"
      "latency_thres = 100000.0; warmup_periods = 1; max_samples = 2; sample_period = {};\n",
      each.number("nx"), each.number("vcs"), each.number("vc_flits"), each.number("packet_flits"),
      each.loads[1].rate, cycles_of_traffic / 2);
  // It exits with 255 when it has succeeded.
  const Run run = best_of({"/bin/sh", "-c", R"("$0" "$1"; true)", setup.booksim,
                           write_scratch("booksim.config", config)},
                          setup.repeats);
  found.cycles = sum_after(run.output, "Time taken is");
  found.seconds = run.cost.seconds;
  if (found.cycles < static_cast<double>(cycles_of_traffic))
    throw std::runtime_error(setup.booksim + " did not simulate the traffic");
  return found;
}

}  // namespace

BenchmarkTable measure_network(const Setup& setup) {
  BenchmarkTable table{
      "The network on chip",
      "Uniform traffic at half the load that saturates a mesh, with parsing, against BookSim 2 for "
      "as many cycles. Then whole workloads on a mesh against the same on a crossbar."};
  const std::vector<BookSimCase> all = read_booksim_cases();
  for (PacketCase peer : packet_cases) {
    const BookSimCase& each =
        *std::ranges::find(all, peer.id, [](const BookSimCase& one) { return one.row.at("id"); });
    if (!setup.booksim.empty()) peer = run_booksim(setup, each, peer);
    const Cost cost =
        setup.cost_of(each.prepare(each.loads[1], static_cast<std::uint64_t>(peer.cycles)));
    const double ratio = peer.seconds / cost.seconds;
    table.rows.push_back(
        {fmt::format("{0} x {0} nodes, {1}-flit packets", each.number("nx"),
                     each.number("packet_flits")),
         text_of(cost),
         fmt::format("{:.2f} s ({})", peer.seconds, source_of("BookSim", !setup.booksim.empty())),
         ratio, at_least(ratio, 30)});
  }
  const std::vector<std::pair<std::string, Command>> workloads{
      {"ResNet-50 on `generic`", {"generic", "resnet50"}},
      {"A token of Llama 3.2 1B on `generic`", {"generic", "llama-3.2-1b"}},
      {"ResNet-18 on 64 cores, with flits of 64 B",
       {"generic", "resnet18", "--set=cores.count=64", "--set=fabric.width=64B"}}};
  for (auto [name, command] : workloads) {
    const Cost crossbar = setup.cost_of(command);
    command.emplace_back("--set=fabric.kind=mesh");
    const Cost mesh = setup.cost_of(command);
    const double ratio = mesh.seconds / crossbar.seconds;
    table.rows.push_back(
        {name, text_of(mesh), text_of(crossbar) + " (crossbar)", ratio, at_most(ratio, 3)});
  }
  return table;
}

}  // namespace millrace::test
