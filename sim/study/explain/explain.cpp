#include "sim/study/explain/explain.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/packet_trace.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/process/children.hpp"
#include "sim/result/result_files.hpp"
#include "sim/result/verdict.hpp"
#include "sim/study/concatenated.hpp"
#include "sim/study/explain/tenant_caps.hpp"
#include "sim/study/run.hpp"
#include "sim/study/samples.hpp"

namespace millrace {
namespace {

// A workload may go straight to one part, and then uses no other.
std::optional<SocPart> only_part_of(const Workload& workload) {
  if (dynamic_cast<const PacketTrace*>(&workload) != nullptr) return SocPart::fabric;
  const auto* trace = dynamic_cast<const AddressTrace*>(&workload);
  return trace != nullptr && !trace->core() ? std::optional(SocPart::dram) : std::nullopt;
}

class Explainer {
 public:
  Explainer(const ExplainRequest& request, Workload& workload)
      : request_(request),
        resources_(request.config, request.settings,
                   dynamic_cast<const AddressTrace*>(&workload) != nullptr),
        caps_(cap_changes_of(workload)),
        only_part_(only_part_of(workload)) {}

  Explanation explain();

 private:
  Result simulate(const WhatIf& change, std::size_t at_once) const;
  Explanation run_as_given();
  void read_outcome(const Json& figures, Trial& trial) const;
  std::vector<Trial> try_each(std::vector<WhatIf> changes) const;

  const ExplainRequest& request_;
  Resources resources_;
  CapChanges caps_;
  std::optional<SocPart> only_part_;
  Time time_;
  Spread spread_;
};

Result Explainer::simulate(const WhatIf& change, std::size_t at_once) const {
  const Config config = resources_.load(change.settings);
  const std::vector<std::string> params = concatenated(request_.params, change.params);
  DisturbedRuns samples(config, {request_.workload, params, request_.samples, at_once});
  Result result = run(config, *open_workload(request_.workload, params));
  samples.add_spread_to(result);
  return result;
}

Explanation Explainer::run_as_given() {
  const ChildOutcome outcome =
      run_in_children(1, [this](std::size_t) {
        try {
          const Result result = simulate({}, request_.jobs);
          return json_text({{"result", head_json(result)},
                            {"time", result.time.count()},
                            {"verdict", bottleneck_sentence(result)},
                            {"title", result.workload.name + " on " + result.config_name}});
        } catch (const InputError& error) {
          return json_text({{"bad_input", error.what()}});
        }
      }).front();
  if (!outcome.succeeded) throw SimulationError(outcome.output);
  const Json answer = Json::parse(outcome.output);
  if (answer.contains("bad_input")) throw InputError("explain", answer["bad_input"]);
  time_ = Time{answer["time"].get<std::uint64_t>()};
  const JsonPtr result = std::make_shared<Json>(answer["result"]);
  spread_ = spread_in(Node(result, "the result"));
  return {result, answer["title"], answer["verdict"], spread_};
}

void Explainer::read_outcome(const Json& figures, Trial& trial) const {
  const Time time{figures[0].get<std::uint64_t>()};
  trial.time = time;
  trial.speedup = time_ == time ? 1 : time_.real() / std::max(1.0, time.real());
  trial.energy_pj = figures[1];
  trial.bottleneck = figures[2];
  if (!spread_.is_sampled()) return;
  trial.time_range_ns = MinMax{figures[3]["min"], figures[3]["max"]};
  const Spread spread{spread_.samples, {{"time_ns", *trial.time_range_ns}}};
  trial.is_within_scatter =
      beyond_scatter("time_ns", to_ns(time_), spread_, to_ns(time), spread) == 0;
}

std::vector<Trial> Explainer::try_each(std::vector<WhatIf> changes) const {
  if (only_part_)
    std::erase_if(changes, [this](const WhatIf& each) { return each.part != only_part_; });
  std::vector<Trial> trials(changes.size());
  const auto job = [&](std::size_t index) {
    if (!changes[index].refusal.empty()) throw std::runtime_error(changes[index].refusal);
    const Result result = simulate(changes[index], 1);
    const std::optional<SocPart> part = result.critical_path.bottleneck();
    return json_text({result.time.count(), result.energy.total(), part ? info(*part).name : "",
                      result.spread ? result.spread->at("time_ns") : Json()});
  };
  std::size_t done = 0;
  run_in_children(changes.size(), job, {.at_once = request_.jobs},
                  [&](std::size_t index, const ChildOutcome& outcome) {
                    Trial& trial = trials[index] = {changes[index]};
                    if (outcome.succeeded) {
                      read_outcome(Json::parse(outcome.output), trial);
                    } else {
                      trial.failure = outcome.output;
                    }
                    if (request_.on_progress) request_.on_progress(++done, changes.size());
                  });
  std::ranges::stable_sort(trials, std::greater{}, &Trial::speedup);
  return trials;
}

Explanation Explainer::explain() {
  Explanation found = run_as_given();
  for (Trial& trial : try_each(concatenated(resources_.ideal(), caps_.lifted))) {
    const bool has_faster_form = std::ranges::any_of(found.ideal, [&trial](const Trial& other) {
      return other.change.resource == trial.change.resource;
    });
    if (!has_faster_form) found.ideal.push_back(std::move(trial));
  }
  found.doubled =
      try_each(concatenated(resources_.doubled(found.ideal.front().change.part), caps_.doubled));
  found.halved = try_each(resources_.halved());

  WhatIf together{found.ideal.front().change.part, "all of these"};
  for (const Trial& trial : found.halved) {
    if (trial.is_free())
      std::ranges::copy(trial.change.settings, std::back_inserter(together.settings));
  }
  if (std::ranges::count_if(found.halved, &Trial::is_free) > 1)
    found.all_free_halvings = try_each({together}).front();
  return found;
}

}  // namespace

const Trial* Explanation::best_step() const {
  const auto best = std::ranges::find_if(doubled, [this](const Trial& trial) {
    return trial.gains() && trial.change.part == ideal.front().change.part;
  });
  // Another tiling, or more contention, can make a part that is ideal slower than one that is
  // doubled.
  const auto best_of_all = std::ranges::find_if(doubled, &Trial::gains);
  if (best_of_all == doubled.end()) return nullptr;
  const bool is_outdone = best_of_all->speedup > ideal.front().speedup;
  return best != doubled.end() && !is_outdone ? &*best : &*best_of_all;
}

Explanation explain(const ExplainRequest& request) {
  if (!std::filesystem::is_regular_file(workload_catalog.resolve(request.workload, "WORKLOAD"))) {
    throw InputError(request.workload, "explain reads a workload many times, so it must be a file");
  }
  const std::unique_ptr<Workload> workload = open_workload(request.workload, request.params);
  if (request.on_open) request.on_open(*workload);
  return Explainer(request, *workload).explain();
}

}  // namespace millrace
