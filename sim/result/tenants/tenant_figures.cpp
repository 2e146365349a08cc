#include "sim/result/tenants/tenant_figures.hpp"

namespace millrace {
namespace {

double ratio_to_alone(double shared, double alone) {
  return alone == 0 ? 1 : shared / alone;
}

}  // namespace

double slowdown_of(const TenantResult& tenant) {
  return tenant.has_rate ? ratio_to_alone(tenant.requests.mean_ns, tenant.alone->requests.mean_ns)
                         : ratio_to_alone(tenant.time.real(), tenant.alone->time.real());
}

double read_p99_slowdown_of(const TenantResult& tenant) {
  return ratio_to_alone(tenant.traffic.reads.p99.real(), tenant.alone->traffic.reads.p99.real());
}

const FigureTable<TenantMeasures>& tenant_measure_figures() {
  using Measures = TenantMeasures;
  static const FigureTable<Measures> table({
      {"time_ns", "ns", "From the start of the run until its host knows that its work has ended.",
       [](const Measures& own) { return to_ns(own.time); }},
      {"read_bytes", "B", "What its DMA engines and cores read across the fabric.",
       [](const Measures& own) { return own.traffic.reads.bytes.count(); }},
      {"write_bytes", "B", "What they wrote across the fabric. A multicast counts once.",
       [](const Measures& own) { return own.traffic.writes.bytes.count(); }},
      {"bandwidth_gb_s", "GB/s", "Those reads and writes, over its `time_ns`.",
       [](const Measures& own) { return gb_per_s(own.traffic.bytes(), own.time); }},
      {"dram_bytes", "B",
       "The part of both that was for addresses in DRAM, hits in a cache included.",
       [](const Measures& own) { return own.dram_bytes.count(); }},
      {"dram_gb_s", "GB/s", "`dram_bytes` over its `time_ns`.",
       [](const Measures& own) { return gb_per_s(own.dram_bytes, own.time); }},
      {"read_latency_ns",
       "ns",
       "Of one of those reads, from issue to response, with any wait for a cap.",
       [](const Measures& own) { return latency_figures().json(own.traffic.reads); },
       {KeyKind::object, {"latency"}}},
      {"write_latency_ns",
       "ns",
       "The same for writes.",
       [](const Measures& own) { return latency_figures().json(own.traffic.writes); },
       {KeyKind::object, {"latency"}}},
      {"requests_per_s", "1/s", "Its `requests`, over its `time_ns`.",
       [](const Measures& own) {
         return own.time == Time{}
                    ? 0
                    : static_cast<double>(own.requests.completed) * 1e9 / to_ns(own.time);
       }},
      {"request_latency_ns",
       "ns",
       "Of one of its `requests`, until its last operation ends: from its arrival, or without a "
       "`rate` from the start of its first operation.",
       [](const Measures& own) { return latency_figures().json(own.requests); },
       {KeyKind::object, {"latency"}}},
  });
  return table;
}

const FigureTable<TenantResult>& tenant_figures() {
  static const FigureTable<TenantResult> table({
      {"workload", "", "Its workload's name.", &TenantResult::workload, {KeyKind::text}},
      {"cores", "", "Its cores, such as `1-3`.", &TenantResult::cores, {KeyKind::text}},
      {"priority", "", "As it was given.", &TenantResult::priority},
      {"macs", "MAC", "Those of its operations.", &TenantResult::macs},
      {"bottleneck",
       "",
       "The part with the most of its own critical path; null if it took no time.",
       [](const TenantResult& tenant) {
         const std::optional<SocPart> part = tenant.critical_path.bottleneck();
         return part ? Json(info(*part).name) : Json();
       },
       {KeyKind::text}},
      {"bottleneck_cause",
       "",
       "The largest cause within that part, such as `cap`, or `pacing` if it waits for requests.",
       [](const TenantResult& tenant) {
         const std::optional<Cause> cause = tenant.critical_path.bottleneck_cause();
         return cause ? Json(info(*cause).name) : Json();
       },
       {KeyKind::text}},
      {"slowdown", "ratio",
       "Only with `slowdown`: its `time_ns` over that alone. With a `rate`, the same of its mean "
       "`request_latency_ns`.",
       [](const TenantResult& tenant) {
         return tenant.alone ? Json(slowdown_of(tenant)) : Json();
       }},
      {"read_p99_slowdown", "ratio", "Only with `slowdown`: the same of `read_latency_ns.p99`.",
       [](const TenantResult& tenant) {
         return tenant.alone ? Json(read_p99_slowdown_of(tenant)) : Json();
       }},
      {"alone",
       "",
       "Only with `slowdown`: its figures on the same cores and shares, with no other tenant and "
       "no cap.",
       [](const TenantResult& tenant) {
         return tenant.alone ? tenant_measure_figures().json(*tenant.alone) : Json();
       },
       {KeyKind::object, {"tenant_measures"}}},
  });
  return table;
}

Json tenants_json(const Result& result) {
  Json all;
  for (const TenantResult& tenant : result.tenants) {
    Json& own = all[tenant.name] = tenant_measure_figures().json(tenant);
    own.update(tenant_figures().json(tenant));
    if (tenant.alone) continue;
    own.erase("slowdown");
    own.erase("read_p99_slowdown");
  }
  return all;
}

}  // namespace millrace
