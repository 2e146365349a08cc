#pragma once

#include "tests/sim/support/lab.hpp"

namespace millrace::test {

// Does what run_all() does, for workloads with `tenants`.
std::vector<Result> run_all_tenants(const std::vector<Experiment>& experiments);

const TenantResult& tenant(const Result& result, const std::string& name);

// The text of a workload, from the members of its `tenants`.
std::string tenants_file(const std::vector<std::string>& members);
// A member of `tenants`. `workload` is the text of a trace or a name, and `more` has further keys.
std::string tenant_entry(const std::string& name, const std::string& workload,
                         const std::string& more = "");

}  // namespace millrace::test
