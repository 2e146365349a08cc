#pragma once

#include <vector>

#include "sim/study/explain/resources.hpp"

namespace millrace {

class Workload;

// What `explain` tries on tenants' caps on bandwidth, which no change of the machine would lift.
// Both lists are empty for a workload that has none.
struct CapChanges {
  std::vector<WhatIf> lifted;   // One change lifts them all.
  std::vector<WhatIf> doubled;  // Each doubles one.
};

CapChanges cap_changes_of(Workload& workload);

}  // namespace millrace
