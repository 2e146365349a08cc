#pragma once

#include <span>

#include "models/kit/tlm/owner.hpp"
#include "sim/runtime/sequencer.hpp"

namespace millrace {

class AddressTrace;

// A tenant that is ready to run. All that it refers to must outlive the simulation.
struct TenantPlan {
  // These describe its part of the machine, for which its tasks were compiled.
  const Config& config;
  const Topology& topology;
  std::variant<TaskSource*, AddressTrace*> work;
  std::span<const Time> arrivals;
  Owner owner;
};

// What the tenants of a run have in common.
struct TenantCommons {
  Soc& soc;
  const OperationLog& log;
  EnergyMeter& energy;
  Verifier* verifier;  // It may be null.
};

// Feeds one tenant's work to the machine.
class TenantRun {
 public:
  virtual ~TenantRun() = default;

  virtual void record_commands(Recorder* /*recorder*/) {}
  virtual double progress() const = 0;
  virtual bool has_failed() const = 0;

  // Call the rest once the kernel has run dry. end() throws unless all work has ended.
  virtual Time end() const = 0;
  // The path up to `settled`, which is not before end().
  virtual TimeByCause critical_path(Time settled) const = 0;
  virtual LowerBound lower_bound() const { return {}; }
  virtual Counters residency() const { return {}; }
  virtual std::string workload_name() const = 0;
};

std::unique_ptr<TenantRun> make_tenant_run(TenantPlan& plan, const TenantCommons& commons);

// The names of a tenant's rows of `ops` begin with this.
std::string row_prefix_of(const TenantPlan& plan);

}  // namespace millrace
