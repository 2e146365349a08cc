#pragma once

#include "sim/runtime/kernel.hpp"
#include "sim/runtime/tenants/tenant_run.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

// A machine that runs several tenants side by side.
class SharedSimulation : public Runnable {
 public:
  SharedSimulation(const Config& config, const Topology& topology, std::vector<TenantPlan> plans,
                   bool verify, const Binder& bind = bind_directly);

  Soc& soc() override { return soc_; }
  void record_commands(Recorder* recorder);
  double progress() const override;
  bool has_failed() const override;
  // The result lacks what only the workload file knows: its name and the tenants' priorities.
  Result take_result() override;

 private:
  TenantResult result_of(std::size_t tenant, const std::deque<OperationResult>& rows) const;

  Soc soc_;
  OperationLog log_;
  EnergyMeter energy_;
  std::unique_ptr<Verifier> verifier_;
  std::vector<TenantPlan> plans_;
  std::vector<std::unique_ptr<TenantRun>> runs_;
};

}  // namespace millrace
