#include "sim/study/sweep/look_ahead.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/tenant_set.hpp"
#include "sim/frontend/trace/trace_reader.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/byte_file.hpp"

namespace millrace {
namespace {

void read_ahead(Workload& workload, std::size_t& operations_left) {
  constexpr std::size_t most_per_trace = 100'000;
  if (auto* const set = dynamic_cast<TenantSet*>(&workload)) {
    for (const Tenant& tenant : set->tenants()) {
      if (dynamic_cast<TraceReader*>(tenant.workload.get()) != nullptr)
        read_ahead(*tenant.workload, operations_left);
    }
    return;
  }
  for (std::size_t count = 0; count < most_per_trace && operations_left > 0 && workload.next();
       ++count)
    --operations_left;
}

}  // namespace

void look_for_named_files(const std::vector<Job>& jobs) {
  std::size_t operations_left = 1'000'000;
  std::set<std::pair<std::string, std::vector<std::string>>> seen;
  for (const Job& job : jobs) {
    const bool may_be_trace =
        boost::istarts_with(unpacked_name(job.workload).extension().string(), ".json");
    if (operations_left == 0) return;
    if (!may_be_trace || !seen.emplace(job.workload, job.params).second) continue;
    try {
      read_ahead(*open_workload(job.workload, job.params), operations_left);
    } catch (const InputError&) {
      continue;  // the point reports it, when it gets there
    }
  }
}

}  // namespace millrace
