#include "sim/report/tenant_summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/format.hpp"
#include "sim/result/tenants/tenant_figures.hpp"

namespace millrace {

std::string tenant_summary(const Result& result) {
  if (result.tenants.empty()) return "";
  const bool has_requests = std::ranges::any_of(
      result.tenants, [](const TenantResult& tenant) { return tenant.requests.completed > 1; });
  const bool has_slowdown = result.tenants.front().alone.has_value();
  Table::Row header{"Tenant", "cores", "priority", "time", "GB/s", "read p50", "read p99"};
  if (has_requests) header.emplace_back("request p99");
  if (has_slowdown) header.insert(header.end(), {"slowdown", "of read p99"});

  Table table(header, 2);
  const auto latency = [](const FlowResult& flow, Time time) {
    return flow.completed == 0 ? "-" : rounded(time);
  };
  for (const TenantResult& tenant : result.tenants) {
    const FlowResult& reads = tenant.traffic.reads;
    Table::Row row{tenant.name,
                   tenant.cores,
                   std::to_string(tenant.priority),
                   rounded(tenant.time),
                   rounded(gb_per_s(tenant.traffic.bytes(), tenant.time)),
                   latency(reads, reads.p50),
                   latency(reads, reads.p99)};
    if (has_requests) row.push_back(latency(tenant.requests, tenant.requests.p99));
    if (has_slowdown) {
      row.push_back(fmt::format("{:.2f}x", slowdown_of(tenant)));
      row.push_back(fmt::format("{:.2f}x", read_p99_slowdown_of(tenant)));
    }
    table.add(std::move(row));
  }
  return table.text();
}

}  // namespace millrace
