#include "sim/runtime/tenants/tenant_run.hpp"

#include "models/dram/dram_causes.hpp"
#include "sim/machine/allotment.hpp"
#include "sim/runtime/address_trace/trace_run.hpp"

namespace millrace {
namespace {

// Gives a tenant's tasks the numbers that their units have on the whole machine. Their addresses
// are the whole machine's already.
class RelocatedTasks : public TaskSource {
 public:
  RelocatedTasks(TaskSource& source, const Allotment& allotment)
      : source_(source), allotment_(allotment) {}

  std::optional<Task> next() override {
    std::optional<Task> task = source_.next();
    if (!task) return task;
    Unit& unit = task->unit;
    if (unit.core()) {
      unit.index = allotment_.cores[unit.index];
    } else if (unit.kind == Unit::Kind::system_dma) {
      unit.index = allotment_.system_dmas[unit.index];
    }
    return task;
  }

  const Labels& labels() const override { return source_.labels(); }
  // It marks no periods, so none are ever left out.
  void mark_periods(std::uint64_t /*window*/) override {}
  void leave_out(std::uint64_t /*periods*/,
                 const std::function<void(const Task&)>& /*visit*/) override {}
  WorkloadInfo info() const override { return source_.info(); }
  Counters residency() const override { return source_.residency(); }

 private:
  TaskSource& source_;
  const Allotment& allotment_;
};

// A stream names units as the whole machine does, and has a window for the tenant's instances.
Config config_of_stream(Config machine, const Config& tenant) {
  machine.compile = tenant.compile;
  return machine;
}

// Fast-forward would have to find a period that all tenants share, so there is none.
class CompiledTenant : public TenantRun {
 public:
  CompiledTenant(TenantPlan& plan, TaskSource& source, const TenantCommons& commons)
      : config_(config_of_stream(commons.soc.config(), plan.config)),
        tasks_(source, *plan.config.allotment),
        log_(commons.log.branch(row_prefix_of(plan))),
        bounds_(plan.config, plan.topology),
        stream_(config_, tasks_, log_, bounds_, commons.verifier, nullptr),
        sequencer_(sc_core::sc_gen_unique_name("sequencer"), commons.soc, stream_, commons.energy,
                   commons.verifier != nullptr) {
    stream_.await_arrivals(plan.arrivals);
    sequencer_.work_for(&plan.owner);
  }

  void record_commands(Recorder* recorder) override { sequencer_.record_commands(recorder); }
  double progress() const override { return stream_.progress(); }
  bool has_failed() const override { return sequencer_.has_failed(); }
  Time end() const override {
    sequencer_.check_finished();
    return stream_.end();
  }
  TimeByCause critical_path(Time settled) const override { return stream_.critical_path(settled); }
  LowerBound lower_bound() const override { return bounds_.of_run(); }
  Counters residency() const override { return tasks_.residency(); }
  std::string workload_name() const override { return tasks_.info().name; }

 private:
  Config config_;
  RelocatedTasks tasks_;
  OperationLog log_;
  BoundMeter bounds_;
  WorkStream stream_;
  Sequencer sequencer_;
};

class TracedTenant : public TenantRun {
 public:
  TracedTenant(TenantPlan& plan, AddressTrace& trace, Soc& soc)
      : trace_(trace),
        feeder_(soc, plan.config.allotment->cores[trace.core().value_or(0)], plan.config, trace,
                &plan.owner) {}

  double progress() const override { return trace_.progress(); }
  bool has_failed() const override { return feeder_.has_failed(); }
  Time end() const override { return feeder_.end(); }
  TimeByCause critical_path(Time settled) const override {
    TimeByCause waits = feeder_.waits();
    waits.add(cause::dram_bandwidth, (settled - end()).real());
    return waits;
  }
  std::string workload_name() const override { return trace_.info().name; }

 private:
  const AddressTrace& trace_;
  TraceFeeder feeder_;
};

}  // namespace

std::unique_ptr<TenantRun> make_tenant_run(TenantPlan& plan, const TenantCommons& commons) {
  if (AddressTrace* const* const trace = std::get_if<AddressTrace*>(&plan.work))
    return std::make_unique<TracedTenant>(plan, **trace, commons.soc);
  return std::make_unique<CompiledTenant>(plan, *std::get<TaskSource*>(plan.work), commons);
}

std::string row_prefix_of(const TenantPlan& plan) {
  return plan.config.allotment->tenant + "/";
}

}  // namespace millrace
