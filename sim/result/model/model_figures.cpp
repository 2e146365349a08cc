#include "sim/result/model/model_figures.hpp"

namespace millrace {
namespace {

const FigureTable<MemoryFootprint>& footprint_figures() {
  static const FigureTable<MemoryFootprint> table({
      {"weight_bytes", "B", "Weights with their scales.",
       [](const MemoryFootprint& room) { return room.weights.count(); }},
      {"kv_bytes", "B", "The cache, and tables of indices and rotations.",
       [](const MemoryFootprint& room) { return room.state.count(); }},
      {"activation_bytes", "B", "Inputs, outputs and temporaries, without the buffers of tiles.",
       [](const MemoryFootprint& room) { return room.activations.count(); }},
  });
  return table;
}

const FigureTable<Result>& model_run_figures() {
  static const FigureTable<Result> table({
      {"tokens_per_s", "1/s",
       "Over all sequences and replicas: the tokens that decoding gives, or that a prefill takes. "
       "A request "
       "counts output tokens: those of its decode steps, or without any the prefill's one. Several "
       "`iterations` give their steady rate.",
       tokens_per_second},
      {"time_to_first_token_ns", "ns", "Until the first prefill has ended. Decoding has none.",
       [](const Result& run) {
         const std::optional<Time> time = time_to_first_token(run);
         return time ? Json(to_ns(*time)) : Json();
       }},
      {"footprint",
       "",
       "What tensors take of each memory when it is fullest.",
       [](const Result& run) {
         Json json = Json::object();
         for (const MemoryFootprint& room : run.footprints) {
           json[room.memory] = footprint_figures().json(room);
         }
         return json;
       },
       {KeyKind::entries, {"footprint"}}},
  });
  return table;
}

}  // namespace

const FigureTable<ModelInfo>& model_size_figures() {
  static const FigureTable<ModelInfo> table({
      {"parameters", "", "Weights and biases without their scales. A tied head counts once.",
       [](const ModelInfo& model) { return model.parameters; }},
      {"active_parameters", "", "The same without the experts that one token does not use.",
       &ModelInfo::active_parameters},
      {"weight_bytes", "B", "All weights as they are stored, with their scales.",
       [](const ModelInfo& model) { return model.weight_bytes.count(); }},
      {"kv_bytes", "B",
       "The whole cache of all sequences after the last step, with the state of recurrent layers.",
       [](const ModelInfo& model) { return model.kv_bytes.count(); }},
      {"macs", "MAC", "Of one iteration, or of a whole request.",
       [](const ModelInfo& model) { return model.macs; }},
  });
  return table;
}

std::vector<Metric> model_metrics() {
  std::vector<Metric> metrics = model_size_figures().metrics();
  std::ranges::copy(model_run_figures().metrics(), std::back_inserter(metrics));
  return metrics;
}

std::vector<Metric> footprint_metrics() {
  return footprint_figures().metrics();
}

Json model_json(const Result& result) {
  if (!result.workload.model) return {};
  Json json = model_size_figures().json(*result.workload.model);
  const Json of_run = model_run_figures().json(result);
  for (const auto& [key, value] : of_run.items()) {
    if (!value.is_null()) json[key] = value;
  }
  return json;
}

double tokens_per_second(const Result& result) {
  const ModelInfo& model = *result.workload.model;
  const auto per_second = [&result](std::uint64_t tokens, Time time) {
    return time == Time{} ? 0 : static_cast<double>(tokens * result.replicas) * 1e9 / to_ns(time);
  };
  if (model.is_request) {
    if (model.written_steps == 1) return per_second(model.sequences, result.time);
    const std::optional<Time> prefill = time_to_first_token(result);
    return per_second(model.sequences * (model.written_steps - (prefill ? 1 : 0)),
                      result.time - prefill.value_or(Time{}));
  }
  const std::uint64_t tokens = model.prompt_tokens != 0 ? model.prompt_tokens : model.sequences;
  return result.iterations.count == 0 ? per_second(tokens, result.time)
                                      : static_cast<double>(tokens) * result.iterations.per_second;
}

std::optional<Time> time_to_first_token(const Result& result) {
  const ModelInfo& model = *result.workload.model;
  if (model.prompt_tokens == 0) return std::nullopt;
  if (result.iterations.count == 0) return result.time;
  Time end;
  for (const OperationResult& op : result.ops) {
    if (op.iteration == 0) end = std::max(end, op.end);
  }
  return end;
}

}  // namespace millrace
