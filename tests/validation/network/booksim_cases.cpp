#include "tests/validation/network/booksim_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>

#include "tests/sim/support/scratch.hpp"

namespace millrace::test {
namespace {

// The nodes among which a source draws its destinations. A node without any sends nothing.
std::vector<std::uint64_t> destinations_of(const BookSimCase& each, std::uint64_t source) {
  const std::string& pattern = each.row.at("pattern");
  const std::uint64_t nx = each.number("nx");
  const std::uint64_t ny = each.number("ny");
  const std::uint64_t x = source % nx;
  const std::uint64_t y = source / nx;
  const auto shifted = [&](std::uint64_t dx, std::uint64_t dy) {
    return (y + dy) % ny * nx + (x + dx) % nx;
  };
  if (pattern == "transpose") return {x * nx + y};
  if (pattern == "bitcomp") return {nx * ny - 1 - source};
  if (pattern == "neighbor") return {shifted(1, 1)};
  if (pattern == "tornado") return {shifted((nx - 1) / 2, (ny - 1) / 2)};

  const std::vector<double> listed = numbers_in(each.row.at("pattern_nodes"));
  const auto is_listed = [&](std::uint64_t node) {
    return std::ranges::count(listed, static_cast<double>(node)) != 0;
  };
  std::vector<std::uint64_t> nodes;
  if (pattern == "hotspot") {
    if (!is_listed(source)) nodes.assign(listed.begin(), listed.end());
    return nodes;
  }
  if (pattern != "uniform" && pattern != "fanout")
    throw std::invalid_argument("there is no pattern " + pattern);
  for (std::uint64_t node = 0; node < nx * ny && (pattern == "uniform" || is_listed(source));
       ++node) {
    if (!is_listed(node)) nodes.push_back(node);
  }
  return nodes;
}

// The standard fixes the numbers of this generator, so they are those that BookSim was given.
std::string packets_of(const BookSimCase& each, double rate, std::uint64_t cycles) {
  const std::uint64_t flits = each.number("packet_flits");
  std::vector<std::mt19937_64> draws;
  std::vector<std::vector<std::uint64_t>> destinations;
  for (std::uint64_t source = 0; source < each.number("nx") * each.number("ny"); ++source) {
    draws.emplace_back(1000 + source);
    destinations.push_back(destinations_of(each, source));
  }
  std::string text = "cycle,source,destination,flits\n";
  for (std::uint64_t cycle = 0; cycle < cycles; ++cycle) {
    for (std::size_t source = 0; source < draws.size(); ++source) {
      const std::vector<std::uint64_t>& choices = destinations[source];
      if (choices.empty() || static_cast<double>(draws[source]() >> 11U) * 0x1p-53 >=
                                 rate / static_cast<double>(flits))
        continue;
      const std::size_t choice = choices.size() == 1 ? 0 : draws[source]() % choices.size();
      text += fmt::format("{},{},{},{}\n", cycle, source, choices[choice], flits);
    }
  }
  return text;
}

}  // namespace

BookSimCase::BookSimCase(ReferenceRow cells) : row(std::move(cells)) {
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const std::vector<double> numbers = numbers_in(row.at(fmt::format("at_{}", 25 * (i + 1))));
    const auto whole = [&](std::size_t place) {
      return static_cast<std::uint64_t>(numbers.at(place));
    };
    loads[i] = {numbers.at(0), whole(1), whole(2), whole(3), numbers.at(4)};
  }
}

Arguments BookSimCase::prepare(const Load& load, std::uint64_t cycles) const {
  const bool is_one_way = row.at("topology") == "oneway_torus";
  return {"generic",
          write_scratch("booksim.packets", packets_of(*this, load.rate, cycles)),
          "--set=fabric.kind=" + (is_one_way ? "torus" : row.at("topology")),
          is_one_way ? "--set=fabric.networks=+x+y" : "--set=fabric.networks=xy",
          "--set=fabric.columns=" + row.at("nx"),
          "--set=fabric.rows=" + row.at("ny"),
          "--set=fabric.virtual_channels=" + row.at("vcs"),
          "--set=fabric.buffer=" + row.at("vc_flits"),
          "--set=fabric.router_latency=" + row.at("router_cycles") + "cycles",
          "--set=fabric.link_latency=" + row.at("link_cycles") + "cycles",
          "--set=fabric.latency=3cycles"};
}

// Traffic goes on until well after the measured packets have arrived.
double BookSimCase::simulate(const Load& load) const {
  const std::uint64_t end = load.first_cycle + load.cycles;
  Arguments arguments = prepare(load, end + static_cast<std::uint64_t>(10 * load.latency));
  arguments.push_back(fmt::format("--param=measure_from={}", load.first_cycle));
  arguments.push_back(fmt::format("--param=measure_until={}", end));
  const auto network = nlohmann::json::parse(result_of(arguments)).at("network");
  if (network.at("packets") != load.packets)
    throw std::runtime_error(row.at("id") + ": these are not BookSim's packets");
  return network.at("packet_latency_ns").at("mean");
}

std::vector<BookSimCase> read_booksim_cases() {
  const std::vector<ReferenceRow> rows = read_reference("booksim.csv");
  return {rows.begin(), rows.end()};
}

}  // namespace millrace::test
