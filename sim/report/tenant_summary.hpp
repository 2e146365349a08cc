#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// A table with a row for each tenant. It is empty for a run without tenants.
std::string tenant_summary(const Result& result);

}  // namespace millrace
