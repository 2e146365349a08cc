#pragma once

#include "sim/result/figure_table.hpp"
#include "sim/result/result.hpp"

// These tables declare the keys of result.json. The models declare their counters themselves.
namespace millrace {

const FigureTable<Result>& run_figures();

// These figures are computed from a block and the run's time.
const FigureTable<MemoryResult, Time>& memory_figures();
const FigureTable<LinkResult, Time>& link_figures();
const FigureTable<RequesterResult, Time>& requester_figures();
// DRAM's figures follow its counters in JSON.
const FigureTable<MemoryResult>& dram_figures();
const FigureTable<FlowResult>& latency_figures();
const FigureTable<NetworkResult, Time>& network_figures();
const FigureTable<NetworkLinkResult, NetworkResult, Time>& network_link_figures();

// These return a block's figures, with its counters.
Json block_json(const MemoryResult& memory, Time time);
Json block_json(const LinkResult& link, Time time);
Json block_json(const RequesterResult& requester, Time time);
Json with_counters(Json json, const Counters& counters);

std::vector<Metric> operation_metrics();
// These return an entry of `ops` as JSON text, and as a row of ops.csv. Ids count from 1.
std::string operation_text(const OperationResult& op, std::size_t id);
Json operation_columns(const OperationResult& op, std::size_t id);

}  // namespace millrace
