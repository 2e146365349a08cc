#include "sim/cli/schema/documents.hpp"
#include "sim/cli/schema/parameter_fields.hpp"
#include "sim/cli/schema/trace_terms.hpp"
#include "sim/frontend/tenant_set.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/limits.hpp"

namespace millrace::schema {
namespace {

Json tenant(const Json& param) {
  const Json numbers = one_or_list_of(any_of({whole_number(0), trace::text()}));
  const Json share = any_of({trace::size(), text_matching(number_pattern + " *%")});
  const Json bandwidth = any_of({quantity(bandwidth_units), expression()});
  return object_of({
      required("workload", any_of({name_or_path(workload_catalog), defined("trace")}),
               "A shipped name, a path from this file, or a trace in place."),
      {"params", map_of(or_null(param)), "Its workload's parameters."},
      {"cores", numbers, "Such as `0-3,6`. By default an equal part of those that are left."},
      {"system_dmas", numbers, "Its system DMA engines. By default they are dealt out in turn."},
      {"l2", any_of({share, text_matching(R"(\d+ *)" + in_any_case("way") + "[sS]?")}),
       "Its share of L2: a size, a percentage, or for a cache a number of ways."},
      {"dram", share, "Its room in DRAM. By default an equal part of what is left."},
      {"memories", map_of(or_null(share)), "Its room in other memories, by their names."},
      {"priority", trace::count(0, Tenant::highest_priority), "Higher goes first."},
      {"weight", trace::count(1, Tenant::largest_weight),
       "Its share among the tenants of its priority."},
      {"bandwidth", bandwidth, "Caps what it reads and writes across the fabric."},
      {"dram_bandwidth", bandwidth, "Caps the part of that which is for DRAM."},
      {"requests", trace::count(1, most_iterations), "How often its workload runs."},
      {"rate", any_of({of_type("number"), trace::text()}), "Requests that arrive in a second."},
      {"arrivals", trace::name({"even", "poisson"}), "How they are spaced."},
      {"seed", trace::count(0), "Of Poisson arrivals; by default each tenant has its own."},
  });
}

}  // namespace

Json tenant_set() {
  const Json param = any_of({of_type("number"), trace::text(), flag()});
  Json tenants = map_of(tenant(any_of({param, of_type("array")})));
  tenants["propertyNames"] = {{"pattern", R"(^[-\w]+$)"}};
  tenants["minProperties"] = 1;
  return object_of(
      head_fields() +
      Fields{{"params", map_of(param), "Defaults, which `--param NAME=VALUE` overrides."},
             {"slowdown", flag(), "Whether each tenant also runs alone."},
             required("tenants", tenants, "Workloads that run side by side, by name.")});
}

}  // namespace millrace::schema
