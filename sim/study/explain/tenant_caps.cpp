#include "sim/study/explain/tenant_caps.hpp"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "sim/frontend/tenant_set.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

CapChanges cap_changes_of(Workload& workload) {
  CapChanges changes;
  auto* const set = dynamic_cast<TenantSet*>(&workload);
  if (set == nullptr) return changes;
  const SocPart part = info(cause::bandwidth_cap).part;
  WhatIf lifted{part, "caps"};
  for (const Tenant& tenant : set->tenants()) {
    for (const auto& [key, cap] :
         {std::pair("bandwidth", tenant.cap), {"dram_bandwidth", tenant.dram_cap}}) {
      if (cap == Bandwidth{}) continue;
      const std::string name = fmt::format("{}.{}", tenant.name(), key);
      std::string twice = fmt::format("{}={}", name, bandwidth_units.format(2 * cap.count()));
      std::erase(twice, ' ');
      changes.doubled.push_back({.part = part, .resource = name, .params = {twice}});
      lifted.params.push_back(name + "=null");
    }
  }
  if (!lifted.params.empty()) changes.lifted.push_back(std::move(lifted));
  return changes;
}

}  // namespace millrace
