#include "sim/study/tenants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "models/kit/base/immortal.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/process/children.hpp"
#include "sim/runtime/tenants/shared_simulation.hpp"
#include "sim/runtime/trial_timer.hpp"

namespace millrace {
namespace {

void check_tenant(const Tenant& tenant, const Config& own) {
  const Node& place = tenant.request.place;
  if (!own.dram && tenant.dram_cap != Bandwidth{})
    place.fail_at("dram_bandwidth", "this machine has no DRAM");
  const auto* const trace = dynamic_cast<const AddressTrace*>(tenant.workload.get());
  if (trace == nullptr) return;
  if (!own.dram || own.allotment->rooms.at("dram").size == 0_B)
    place.fail("an address trace needs a share of DRAM");
  if (trace->core() >= own.cores.size()) {
    place.fail(fmt::format("at=core:{} counts among its own cores, of which it has {}",
                           *trace->core(), own.cores.size()));
  }
}

// If no tenant is set apart by its priority or its weight, the hardware arbitrates as it does
// without tenants.
std::optional<Service> service_for(const std::vector<Tenant>& tenants, std::size_t index) {
  std::set<std::uint64_t, std::greater<>> priorities;
  for (const Tenant& tenant : tenants) priorities.insert(tenant.priority);
  const auto has_weight = [](const Tenant& tenant) { return tenant.weight.has_value(); };
  if (priorities.size() == 1 && std::ranges::none_of(tenants, has_weight)) return std::nullopt;
  const auto better = std::distance(priorities.begin(), priorities.find(tenants[index].priority));
  return Service{static_cast<std::uint32_t>(index), static_cast<std::uint16_t>(better),
                 static_cast<std::uint16_t>(tenants[index].weight.value_or(1))};
}

using PackedMeasures = std::array<char, sizeof(TenantMeasures)>;

// Each runs in a process of its own, which opens the workload again so as not to share its file.
std::vector<ChildOutcome> run_each_alone(const Config& config, const Topology& topology,
                                         TenantSet& set, Tenancy& tenancy) {
  for (const Tenant& tenant : set.tenants()) {
    if (!tenant.workload->open_for)
      tenant.request.place.fail("'slowdown' reads its workload twice, so that must be a file");
  }
  return run_in_children(set.tenants().size(), [&](std::size_t index) {
    std::unique_ptr<Workload>& workload = set.tenants()[index].workload;
    std::unique_ptr<Workload> again = workload->reopen();
    keep_until_exit(std::exchange(workload, std::move(again)));
    auto& simulation = make_immortal<SharedSimulation>(
        config, topology, std::vector{tenancy.plan_alone(index, true)}, false);
    const TenantMeasures measures = run_to_end(simulation, {}).tenants.front();
    const auto packed = std::bit_cast<PackedMeasures>(measures);
    return std::string(packed.begin(), packed.end());
  });
}

TenantMeasures measures_in(const ChildOutcome& outcome, const std::string& tenant) {
  PackedMeasures packed{};
  if (!outcome.succeeded || outcome.output.size() != packed.size())
    throw SimulationError(fmt::format("the run of '{}' alone failed: {}", tenant, outcome.output));
  std::ranges::copy(outcome.output, packed.begin());
  return std::bit_cast<TenantMeasures>(packed);
}

}  // namespace

Tenancy::Tenancy(const Config& machine, TenantSet& set) : machine_(machine), set_(set) {
  if (machine.chips > 1) {
    set.tenants().front().request.place.fail(
        "tenants on several chips are not modelled; set 'chips' to 1");
  }
  std::vector<AllotmentRequest> requests;
  for (const Tenant& tenant : set.tenants()) requests.push_back(tenant.request);
  for (Allotment& allotment : divide_machine(machine, requests)) {
    const Tenant& tenant = set.tenants()[parts_.size()];
    Config own = config_of(machine, std::move(allotment));
    // One host thread launches the requests in their order, so instances would wait for each other.
    if (!tenant.arrivals.empty()) own.compile.instances = 1;
    check_tenant(tenant, own);
    parts_.emplace_back(std::move(own));
  }
}

TenantPlan Tenancy::plan_alone(std::size_t index, bool times_plans) {
  const Tenant& tenant = set_.tenants()[index];
  Part& part = parts_[index];
  TenantPlan plan{part.config, part.topology, {}, tenant.arrivals};
  plan.owner.ways = part.config.allotment->ways;
  const MemoryMap& memories = part.topology.memories();
  if (memories.dram()) plan.owner.dram = memories[*memories.dram()].range();
  if (auto* const trace = dynamic_cast<AddressTrace*>(tenant.workload.get())) {
    plan.work = trace;
    return plan;
  }
  Compiler& compiler = part.compiler.emplace(part.config, part.topology, *tenant.workload);
  if (times_plans) compiler.time_plans(trial_timer(part.config, part.topology));
  plan.work = &compiler;
  return plan;
}

std::vector<TenantPlan> Tenancy::plan_all(bool times_plans) {
  const std::vector<Tenant>& tenants = set_.tenants();
  std::vector<TenantPlan> plans;
  for (std::size_t index = 0; index < tenants.size(); ++index) {
    Owner& owner = plans.emplace_back(plan_alone(index, times_plans)).owner;
    owner.service = service_for(tenants, index);
    owner.cap = BandwidthCap(tenants[index].cap);
    owner.dram_cap = BandwidthCap(tenants[index].dram_cap);
  }
  return plans;
}

void Tenancy::complete(Result& result) const {
  result.workload = set_.info();
  OperationOptions options(machine_);
  bool any_was_compiled = false;
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const Tenant& tenant = set_.tenants()[index];
    result.tenants[index].priority = tenant.priority;
    if (const auto& compiler = parts_[index].compiler) options.add_uses_of(compiler->options());
    any_was_compiled = any_was_compiled || tenant.workload->compiled;
  }
  // A trace that the compiler wrote lacks the operations that were fused.
  if (!any_was_compiled) options.check_all_used();
}

Result run_tenants(const Config& config, TenantSet& set, const RunOptions& options) {
  const Topology topology(config);
  Tenancy tenancy(config, set);
  std::vector<ChildOutcome> alone;
  if (set.wants_slowdown()) alone = run_each_alone(config, topology, set, tenancy);

  // A fault in the input that a run alone has met shows again here, with its proper kind.
  auto& simulation =
      make_immortal<SharedSimulation>(config, topology, tenancy.plan_all(true), options.verify);
  simulation.record_commands(options.recorder);
  Result result = run_to_end(simulation, options);
  tenancy.complete(result);
  for (std::size_t index = 0; index < alone.size(); ++index)
    result.tenants[index].alone = measures_in(alone[index], result.tenants[index].name);
  return result;
}

}  // namespace millrace
