#include "sim/report/model_summary.hpp"

#include <fmt/core.h>

#include "sim/io/format.hpp"
#include "sim/result/model/layer_kinds.hpp"
#include "sim/result/model/model_figures.hpp"

namespace millrace {

std::string size_summary(const ModelInfo& model) {
  std::string text = fmt::format("Parameters: {}\n", grouped(model.parameters));
  if (model.active_parameters() != model.parameters)
    text += fmt::format("Active parameters: {}\n", grouped(model.active_parameters()));
  text += fmt::format("Weights: {}\n", rounded(model.weight_bytes));
  if (model.kv_bytes != Bytes{}) text += fmt::format("KV cache: {}\n", rounded(model.kv_bytes));
  return text + fmt::format("MACs: {}\n", grouped(model.macs));
}

std::string token_summary(const Result& result) {
  const ModelInfo* const model = result.workload.model.get();
  if (model == nullptr) return "";
  const bool decodes = model->is_request || model->prompt_tokens == 0;
  const std::optional<Time> first = time_to_first_token(result);
  return fmt::format("Tokens: {} a second {}{}\n", rounded(tokens_per_second(result)),
                     decodes ? "decoded" : "taken in",
                     first && model->generates ? "; the first comes after " + rounded(*first) : "");
}

std::string footprint_summary(const Result& result) {
  Table table({"Footprint", "weights", "cache", "activations"});
  for (const auto& [memory, weights, state, activations] : result.footprints) {
    table.add({memory, rounded(weights), rounded(state), rounded(activations)});
  }
  return table.text();
}

std::string kind_summary(const Result& result) {
  // With fewer rows, the slowest operations tell the whole story.
  constexpr std::size_t fewest_rows = 6;
  constexpr std::size_t most_kinds = 10;
  std::vector<KindTotal> totals = totals_by_kind(result);
  if (totals.size() < 2 || result.ops.size() < fewest_rows) return "";
  totals.resize(std::min(totals.size(), most_kinds));
  Table table({"Kind of layer", "time", "of run", "MACs", "moved"});
  for (const auto& [kind, time, macs, bytes] : totals) {
    table.add({kind, rounded(time), percent(time.real(), result.time.real()),
               macs == 0 ? "-" : rounded_count(macs), rounded(bytes)});
  }
  return table.text();
}

}  // namespace millrace
