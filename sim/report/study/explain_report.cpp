#include "sim/report/study/explain_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"
#include "sim/report/study/metric_format.hpp"
#include "sim/result/verdict.hpp"

namespace millrace {
namespace {

// The flags are ready for a shell. Only a range of cores can hold a character that needs quotes: a
// space.
std::string flags_of(const WhatIf& change) {
  std::vector<std::string> flags;
  for (const std::string& setting : change.settings) {
    const char* quote = setting.find_first_of(" \t") == std::string::npos ? "" : "'";
    flags.push_back(fmt::format("--set {0}{1}{0}", quote, setting));
  }
  for (const std::string& param : change.params) flags.push_back("--param " + param);
  return printable(fmt::format("{}", fmt::join(flags, " ")));
}

std::string speedup_of(const Trial& trial) {
  return fmt::format("{}{:.2f}x", trial.is_within_scatter ? scatter_sign : "", trial.speedup);
}

// The flags come last and are not aligned, since some lines of them are long.
template <class Filter>
std::string trial_table(std::string_view title, const std::vector<Trial>& trials, Filter is_shown) {
  std::size_t width = 9;
  for (const Trial& trial : trials)
    width = std::max({width, info(trial.change.part).name.size(), trial.bottleneck.size()});
  const auto row = [width](std::string_view part, std::string_view speedup, std::string_view time,
                           std::string_view bottleneck, std::string_view change) {
    return fmt::format("  {:<{}}{:>9}{:>10}  {:<{}}  {}\n", part, width, speedup, time, bottleneck,
                       std::max<std::size_t>(width, 10), change);
  };
  std::string rows;
  for (const Trial& trial : trials) {
    if (!trial.time || !is_shown(trial)) continue;
    rows += row(info(trial.change.part).name, speedup_of(trial), rounded(*trial.time),
                trial.bottleneck, flags_of(trial.change));
  }
  if (rows.empty()) return fmt::format("\n{}: nothing.\n", title);
  return fmt::format("\n{}\n{}{}", title, row("part", "speed-up", "time", "bottleneck", "change"),
                     rows);
}

std::string failed_trials(const std::vector<Trial>& trials) {
  std::string text;
  std::vector<std::string> at_limit;
  for (const Trial& trial : trials) {
    if (!trial.change.refusal.empty()) {
      at_limit.push_back(trial.change.resource);
    } else if (!trial.time) {
      text += fmt::format("  Failed with {}: {}\n", flags_of(trial.change),
                          printable(trial.failure.substr(0, trial.failure.find('\n'))));
    }
  }
  if (at_limit.empty()) return text;
  return text +
         printable(fmt::format("  The config allows no more of: {}", fmt::join(at_limit, ", "))) +
         '\n';
}

// A difference counts only if it is larger than this.
const char* margin_of(const Explanation& explanation) {
  return explanation.spread.is_sampled() ? "0.5% or the scatter" : "0.5%";
}

std::string scatter_of(const Explanation& explanation) {
  const Spread& spread = explanation.spread;
  if (!spread.is_sampled()) return "";
  return fmt::format("Scatter over {} samples: {}. {} marks a speed-up within the scatter.\n",
                     spread.samples, range_text("time_ns", spread.ranges.at("time_ns")),
                     scatter_sign);
}

std::string largest_gain(const Trial& trial) {
  if (!trial.change.params.empty())
    return fmt::format("Most to gain: up to {} without the tenants' caps.\n", speedup_of(trial));
  return fmt::format("Most to gain: {}, up to {} if it were ideal.\n", info(trial.change.part).name,
                     speedup_of(trial));
}

std::string advice_of(const Explanation& explanation) {
  const auto most = std::ranges::find_if(explanation.ideal, &Trial::gains);
  std::string text =
      most != explanation.ideal.end()
          ? largest_gain(*most)
          : fmt::format("No part gains more than {} on its own, even if it were ideal.\n",
                        margin_of(explanation));
  const Trial* step = explanation.best_step();
  if (step == nullptr) return text;
  text += fmt::format("Next step: {} gives {}.\n", flags_of(step->change), speedup_of(*step));
  if (const Trial& first = *std::ranges::find_if(explanation.doubled, &Trial::gains);
      first.speedup > step->speedup) {
    text +=
        fmt::format("In another part, {} gives {}.\n", flags_of(first.change), speedup_of(first));
  }
  return text;
}

Json trial_json(const Trial& trial) {
  Json json{{"part", info(trial.change.part).name},
            {"resource", trial.change.resource},
            {"set", trial.change.settings}};
  if (!trial.change.params.empty()) json["params"] = trial.change.params;
  if (!trial.time) {
    json.update({{"status", trial.change.refusal.empty() ? "failed" : "refused"},
                 {"error", trial.failure}});
    return json;
  }
  json.update({{"status", "ok"},
               {"speedup", trial.speedup},
               {"time_ns", to_ns(*trial.time)},
               {"energy_pj", trial.energy_pj},
               {"bottleneck", trial.bottleneck.empty() ? Json() : Json(trial.bottleneck)}});
  if (const std::optional<MinMax>& range = trial.time_range_ns) {
    json["spread"]["time_ns"] = {{"min", range->min}, {"max", range->max}};
    json["within_scatter"] = trial.is_within_scatter;
  }
  return json;
}

}  // namespace

std::string summary_of(const Explanation& explanation) {
  const auto any = [](const Trial&) { return true; };
  std::string text =
      wrapped(printable(explanation.title)) + '\n' +
      wrapped(explanation.verdict.empty() ? "It takes no time." : explanation.verdict) +
      scatter_of(explanation) + '\n' + advice_of(explanation);
  text += trial_table("Each part made ideal", explanation.ideal, any) +
          failed_trials(explanation.ideal);
  text += trial_table("Each resource doubled, or delay halved", explanation.doubled, any) +
          failed_trials(explanation.doubled);
  text += trial_table(fmt::format("Could be halved at no cost (within {})", margin_of(explanation)),
                      explanation.halved, std::mem_fn(&Trial::is_free));
  if (const std::optional<Trial>& all = explanation.all_free_halvings) {
    text += all->time ? fmt::format("  All of these at once: {}, {}\n", speedup_of(*all),
                                    rounded(*all->time))
                      : "  All of these at once do not run.\n";
  }
  return text;
}

void write_json(std::ostream& out, const Explanation& explanation) {
  Json json;
  for (const char* key : {"version", "program", "workload", "time_ns", "energy_pj", "bottleneck",
                          "bottleneck_cause", "critical_path_ns"}) {
    json[key] = explanation.baseline->at(key);
  }
  if (explanation.spread.is_sampled()) json["spread"] = explanation.baseline->at("spread");
  const Trial* best = explanation.best_step();
  json["best"] = best != nullptr ? trial_json(*best) : Json();
  for (const char* key : {"ideal", "doubled", "halved"}) json[key] = Json::array();
  for (const Trial& trial : explanation.ideal) json["ideal"].push_back(trial_json(trial));
  for (const Trial& trial : explanation.doubled) json["doubled"].push_back(trial_json(trial));
  for (const Trial& trial : explanation.halved) {
    json["halved"].emplace_back(trial_json(trial))["free"] = trial.is_free();
  }
  Json& together = json["all_free_halvings"];
  if (explanation.all_free_halvings) {
    together = trial_json(*explanation.all_free_halvings);
    together.erase("part");
    together.erase("resource");
  }
  json["config"] = explanation.baseline->at("config");
  write_document(out, json);
}

}  // namespace millrace
