#include "sim/study/sweep/trace_loads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "models/dram/dram_params.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/config.hpp"

namespace millrace {
namespace {

bool gives_param(const Job& job, const std::string& name) {
  return std::ranges::any_of(job.params,
                             [&](const std::string& each) { return each.starts_with(name + "="); });
}

// Reads no further than the first request for which `holds` is true.
bool has_request(const Job& job, auto holds) {
  AddressTrace trace(job.workload, "", job.params);
  while (const std::optional<AddressLine> line = trace.next_request()) {
    if (holds(trace, *line)) return true;
  }
  return false;
}

bool waits_for_cycles(const AddressTrace& trace, const AddressLine& line) {
  return trace.stamps_count_cycles() && line.stamp != Cycles{};
}

bool lacks_size(const AddressTrace& /*trace*/, const AddressLine& line) {
  return !line.length;
}

}  // namespace

void TraceLoads::add(const Job& job, const Config& config) {
  if (!config.dram || !is_address_trace(job.workload)) return;
  // The file is read only once for each set of parameters.
  const auto is_unchecked = [&](std::string_view param) {
    return checked_
        .insert(fmt::format("{}\n{}\n{}", param, job.workload, fmt::join(job.params, "\n")))
        .second;
  };
  std::vector<std::string> causes;
  if (!gives_param(job, "clock")) {
    const Time period = config.dram->tck;
    const Time first = periods_.try_emplace(job.workload, period).first->second;
    if (period != first && is_unchecked("clock") && has_request(job, waits_for_cycles)) {
      causes.push_back(fmt::format(
          "its stamps would count cycles of {} at one point and of {} at another, so give the "
          "parameter 'clock', the frequency that they were taken at",
          to_text(Delay{first}), to_text(Delay{period})));
    }
  }
  if (!gives_param(job, "request_size")) {
    const Bytes burst = config.dram->burst_size();
    const Bytes first = bursts_.try_emplace(job.workload, burst).first->second;
    if (burst != first && is_unchecked("request_size") && has_request(job, lacks_size)) {
      causes.push_back(
          fmt::format("a request would be {} at one point and {} at another, so give the parameter "
                      "'request_size', the bytes that a line stands for",
                      to_text(first), to_text(burst)));
    }
  }
  if (causes.empty()) return;
  throw InputError(job.workload, fmt::format("the load would change with the DRAM: {}",
                                             fmt::join(causes, "; and ")));
}

}  // namespace millrace
