#pragma once

#include <string>
#include <vector>

#include "tests/support/errors.hpp"

namespace millrace::test {

// Cases of one kind, and the error in percent that they must stay within. Zero is no target.
struct PcieGroup {
  struct Case {
    std::string name;
    double simulated;
    double reference;
  };

  std::string title;
  double mean_target = 0;
  double worst_target = 0;
  std::vector<Case> cases;

  Errors errors() const;
  bool meets_target() const;
};

// Compares the link with pcie-bench's model, and the preset `nfp6000` with the measured card.
// It runs the kernel, so call it once in a process.
std::vector<PcieGroup> compare_pcie();

}  // namespace millrace::test
