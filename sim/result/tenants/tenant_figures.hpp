#pragma once

#include "sim/result/figures.hpp"

namespace millrace {

// These are the keys that a tenant has both beside the others and `alone`.
const FigureTable<TenantMeasures>& tenant_measure_figures();
const FigureTable<TenantResult>& tenant_figures();
// Returns null for a run without tenants.
Json tenants_json(const Result& result);

// These two need the tenant's run alone.
double slowdown_of(const TenantResult& tenant);
double read_p99_slowdown_of(const TenantResult& tenant);

}  // namespace millrace
