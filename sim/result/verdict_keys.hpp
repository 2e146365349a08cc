#pragma once

#include "sim/io/json/json.hpp"
#include "sim/result/metrics.hpp"
#include "sim/result/result.hpp"

namespace millrace {

// The keys of the critical path and of energy, for the top level of a result.
void add_verdict(Json& json, const Result& result);
// The same for an operation: as further columns, or as JSON text that continues its object.
void add_verdict_columns(Json& row, const OperationResult& op);
std::string verdict_members(const OperationResult& op);

// Their definitions.
std::vector<MetricGroup> with_verdict_metrics(std::vector<MetricGroup> groups);

}  // namespace millrace
