#pragma once

#include "sim/ir/model_info.hpp"
#include "sim/result/figure_table.hpp"
#include "sim/result/result.hpp"

// These declare what a result says in a model's own terms.
namespace millrace {

// These need no machine, so `inspect` gives them too.
const FigureTable<ModelInfo>& model_size_figures();

std::vector<Metric> model_metrics();
std::vector<Metric> footprint_metrics();
// Returns null unless the workload is a model from a Hugging Face config.
Json model_json(const Result& result);

// These two need such a workload.
double tokens_per_second(const Result& result);
std::optional<Time> time_to_first_token(const Result& result);

}  // namespace millrace
