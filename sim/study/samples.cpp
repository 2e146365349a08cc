#include "sim/study/samples.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "models/dram/dram_params.hpp"
#include "models/kit/base/random.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/process/children.hpp"
#include "sim/result/result_files.hpp"
#include "sim/study/run.hpp"

namespace millrace {
namespace {

// A sample depends only on its number, so more samples keep the earlier ones.
Config disturbed(Config config, std::size_t sample, bool moves_tensors) {
  // Multiples of the golden ratio cover the interval evenly, however many there are.
  constexpr double golden_ratio = 0.6180339887498949;
  if (!config.dram) return config;
  auto dram = std::make_shared<DramParams>(*config.dram);
  dram->refresh_phase = std::fmod(static_cast<double>(sample) * golden_ratio, 1);
  config.dram = std::move(dram);
  if (moves_tensors) config.simulation.placement_seed = Random(0).at(sample);
  return config;
}

// Returns the numbers that have a spread, as a JSON list of paths with their values.
std::string sampled_figures(const Result& result) {
  const auto document = std::make_shared<Json>(head_json(result));
  Json& ops = (*document)["ops"] = Json::array();
  for (const OperationResult& op : result.ops) {
    ops.push_back({{"name", op.name},
                   {"op", op.op},
                   {"start_ns", to_ns(op.start)},
                   {"end_ns", to_ns(op.end)}});
  }
  Json figures = Json::array();
  for (const auto& [path, value] : select_metrics(Node(document, "a sample"), {"*", "ops"})) {
    const double* number = std::get_if<double>(&value);
    if (number != nullptr && (!path.starts_with("ops.") || path.ends_with(".duration_ns")))
      figures.push_back(Json::array({path, *number}));
  }
  return json_text(figures);
}

}  // namespace

DisturbedRuns::DisturbedRuns(const Config& config, const SampleRequest& request)
    : spread_{request.samples} {
  if (!spread_.is_sampled()) return;
  if (!std::filesystem::is_regular_file(workload_catalog.resolve(request.workload, "WORKLOAD"))) {
    throw InputError(request.workload,
                     "--samples reads a workload many times, so it must be a file");
  }
  std::vector<std::size_t> pending(request.samples - 1);
  std::iota(pending.begin(), pending.end(), 1);
  // In a DRAM that is nearly full, shifted tensors may not fit. They then stay where they were.
  for (const bool moves_tensors : {true, false}) {
    const std::vector<std::size_t> numbers = std::exchange(pending, {});
    const auto run_sample = [&](std::size_t index) {
      const Config machine = disturbed(config, numbers[index], moves_tensors);
      try {
        return sampled_figures(
            run(machine, *open_workload(request.workload, request.params, {0, config.chips})));
      } catch (const InputError&) {
        if (!moves_tensors) throw;
        return std::string();
      }
    };
    run_in_children(numbers.size(), run_sample, {.at_once = request.at_once},
                    [&](std::size_t index, const ChildOutcome& outcome) {
                      if (!outcome.succeeded) {
                        failure_ = outcome.output;
                      } else if (outcome.output.empty()) {
                        pending.push_back(numbers[index]);
                      } else {
                        add(outcome.output);
                      }
                    });
  }
}

void DisturbedRuns::add(const std::string& figures) {
  for (const Json& figure : Json::parse(figures)) {
    const double value = figure[1];
    MinMax& range = spread_.ranges.try_emplace(figure[0].get<std::string>(), MinMax{value, value})
                        .first->second;
    range = {std::min(range.min, value), std::max(range.max, value)};
  }
}

void DisturbedRuns::add_spread_to(Result& plain) {
  if (!spread_.is_sampled()) return;
  if (!failure_.empty()) throw SimulationError("a run of --samples failed: " + failure_);
  add(sampled_figures(plain));
  std::erase_if(spread_.ranges, [](const auto& each) {
    return each.second.min == each.second.max && each.first != "time_ns";
  });
  plain.spread = document_of(spread_);
}

}  // namespace millrace
