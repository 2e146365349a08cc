#pragma once

#include <array>
#include <cstdint>

#include "tests/validation/network/reference_table.hpp"
#include "tests/validation/program_run.hpp"

namespace millrace::test {

// A network and a pattern of traffic, with what BookSim found at a quarter, a half and three
// quarters of the load that saturates it.
struct BookSimCase {
  struct Load {
    double rate;
    std::uint64_t first_cycle, cycles, packets;
    double latency;
  };

  explicit BookSimCase(ReferenceRow cells);

  std::uint64_t number(const std::string& title) const { return std::stoul(row.at(title)); }
  // Packets are longer than the buffers of a router that shares its links flit by flit.
  bool has_shallow_buffers() const {
    return number("packet_flits") > number("vc_flits") && number("vcs") > 1;
  }
  // Writes the packets of so many cycles to a scratch file, and returns the arguments that run it.
  Arguments prepare(const Load& load, std::uint64_t cycles) const;
  // Returns the mean latency in cycles. It throws unless as many packets were measured as by
  // BookSim.
  double simulate(const Load& load) const;

  ReferenceRow row;
  std::array<Load, 3> loads{};
};

std::vector<BookSimCase> read_booksim_cases();

}  // namespace millrace::test
