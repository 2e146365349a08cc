#include "sim/runtime/tenants/shared_simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/machine/allotment.hpp"
#include "sim/runtime/simulation.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {
namespace {

// "0-3,6"
std::string as_ranges(const std::vector<std::size_t>& numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", numbers[first]);
    if (last != first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

}  // namespace

SharedSimulation::SharedSimulation(const Config& config, const Topology& topology,
                                   std::vector<TenantPlan> plans, bool verify, const Binder& bind)
    : soc_(sc_core::sc_gen_unique_name("soc"), config, topology, bind),
      energy_(config, topology),
      verifier_(verify ? make_verifier(soc_) : nullptr),
      plans_(std::move(plans)) {
  for (TenantPlan& plan : plans_) {
    if (plan.owner.service) soc_.arbitrate_by_service();
    runs_.push_back(make_tenant_run(plan, {soc_, log_, energy_, verifier_.get()}));
  }
}

void SharedSimulation::record_commands(Recorder* recorder) {
  for (const auto& run : runs_) run->record_commands(recorder);
}

double SharedSimulation::progress() const {
  double sum = 0;
  for (const auto& run : runs_) sum += run->progress();
  return sum / static_cast<double>(runs_.size());
}

bool SharedSimulation::has_failed() const {
  return std::ranges::any_of(runs_, &TenantRun::has_failed);
}

TenantResult SharedSimulation::result_of(std::size_t tenant,
                                         const std::deque<OperationResult>& rows) const {
  const TenantPlan& plan = plans_[tenant];
  const TenantRun& run = *runs_[tenant];
  const Time end = run.end();
  TenantResult result{{end, summarise(plan.owner.traffic), plan.owner.dram_bytes}};
  result.name = plan.config.allotment->tenant;
  result.workload = run.workload_name();
  result.cores = as_ranges(plan.config.allotment->cores);
  result.has_rate = !plan.arrivals.empty();
  result.critical_path = {run.critical_path(end), end};

  const std::string prefix = row_prefix_of(plan);
  std::map<std::uint64_t, std::pair<Time, Time>> spans;
  for (const OperationResult& row : rows) {
    if (!row.name.starts_with(prefix)) continue;
    result.macs += row.macs;
    auto& [first, last] = spans.try_emplace(row.iteration, row.start, row.end).first->second;
    first = result.has_rate ? plan.arrivals[row.iteration] : std::min(first, row.start);
    last = std::max({last, first, row.end});
  }
  Flow requests;
  for (const auto& [iteration, span] : spans) requests.complete({}, span.second - span.first);
  result.requests = summarise(requests);
  return result;
}

Result SharedSimulation::take_result() {
  // A failure stops the kernel, so it would look like a stall of the others.
  for (const auto& run : runs_) {
    if (run->has_failed()) run->end();
  }
  const TenantRun& last = **std::ranges::max_element(runs_, {}, &TenantRun::end);
  const Time end = soc_.settled(last.end());
  Result result = empty_result(soc_.config(), {}, end);
  result.ops = log_.take_rows();
  for (std::size_t tenant = 0; tenant < runs_.size(); ++tenant) {
    result.tenants.push_back(result_of(tenant, result.ops));
    result.lower_bound.raise_to(runs_[tenant]->lower_bound());
    if (const Counters own = runs_[tenant]->residency(); result.residency.empty()) {
      result.residency = own;
    } else if (!own.empty()) {
      add_counts(result.residency, own);
    }
  }
  complete_result(result, soc_, read_tally(soc_, end), last.critical_path(end), energy_,
                  verifier_.get());
  return result;
}

}  // namespace millrace
