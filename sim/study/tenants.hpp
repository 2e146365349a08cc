#pragma once

#include <deque>

#include "sim/compile/compiler.hpp"
#include "sim/frontend/tenant_set.hpp"
#include "sim/runtime/run_options.hpp"
#include "sim/runtime/tenants/tenant_run.hpp"

namespace millrace {

// Divides a machine among tenants, and gives each a compiler for its part.
class Tenancy {
 public:
  Tenancy(const Config& machine, TenantSet& set);

  // Call one of these, once. With `times_plans` no machine may have been built in this process yet.
  std::vector<TenantPlan> plan_all(bool times_plans);
  // The tenant keeps its part of the machine, but has no caps.
  TenantPlan plan_alone(std::size_t index, bool times_plans);

  // Adds what the workload file knows to the result of plan_all().
  void complete(Result& result) const;

 private:
  struct Part {
    explicit Part(Config own) : config(std::move(own)) {}

    Config config;
    Topology topology{config};
    std::optional<Compiler> compiler;
  };

  const Config& machine_;
  TenantSet& set_;
  std::deque<Part> parts_;
};

// Runs the tenants side by side, and before that each alone if the file asks for their slowdown.
Result run_tenants(const Config& config, TenantSet& set, const RunOptions& options);

}  // namespace millrace
