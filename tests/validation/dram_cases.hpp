#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/errors.hpp"

namespace millrace::test {

// One run of another simulator.
struct DramCase {
  std::string pattern, trace_sha256;
  double gb_s;
  std::optional<double> read_latency_ns;  // only below saturation

  bool saturated() const { return !read_latency_ns; }
  // Bandwidth at saturation, latency below it.
  double reference() const { return read_latency_ns.value_or(gb_s); }
};

// A memory, and what a peer measured on it.
struct DramSetup {
  std::string name, peer, device, changes;
  std::vector<DramCase> cases;

  // Millrace's figure for the case's reference().
  double simulate(const DramCase& known) const;
};

// `file` is in tests/validation. A line "setup,NAME,PEER,DEVICE,CHANGES" starts a setup; each line
// "PATTERN,SHA256,GB/S,LATENCY" after it is a case.
std::vector<DramSetup> read_dram_setups(const std::string& file);

// How Millrace did on the cases of one setup.
struct DramScore {
  Errors bandwidth, latency;

  void add(const DramCase& known, double simulated) {
    (known.saturated() ? bandwidth : latency).add(simulated, known.reference());
  }
  // DRAMsim3's controller has other policies than ours, so it is only a loose check.
  bool meets_targets(const std::string& peer) const {
    if (peer == "DRAMsim3") return bandwidth.mean() <= 15 && latency.mean() <= 15;
    return bandwidth.mean() <= 3 && bandwidth.worst() <= 12 && latency.mean() <= 5;
  }
};

}  // namespace millrace::test
