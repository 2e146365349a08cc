#include "sim/study/fit/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/layers.hpp"
#include "sim/result/study/setting.hpp"

namespace millrace {
namespace {

constexpr std::size_t trials_for_each_key = 80;

std::string stated_value(const Config& config, const std::string& key) {
  const Json* value = config.resolved.get();
  for (const std::string& part : split_key(key)) {
    if (!value->contains(part)) return "";
    value = &value->at(part);
  }
  return argument_text(*value);
}

class Fitter {
 public:
  Fitter(Measurements measurements, RowSimulator& simulator)
      : all_(std::move(measurements)), simulator_(simulator) {}

  Fit run(const FitRequest& request) {
    read_keys(request.varied);
    if (request.held_out != std::vector<std::string>{"none"})
      check_patterns(all_.rows, "--hold-out", request.held_out);
    const RowSimulator::Figures before = simulator_.simulate(all_.rows);
    choose_rows(request.held_out);
    std::vector<Measurement> used = all_.rows;
    std::erase_if(used, [](const Measurement& row) { return !row.fitted; });
    if (used.empty()) throw InputError("--hold-out", "it leaves no row to fit");

    simulator_.simulate(used, variant_of(start_));
    const FitRunner runner = runner_of(used);
    const SearchOutcome outcome = search_best_trial(
        keys_, start_, runner,
        request.most_trials != 0 ? request.most_trials : trials_for_each_key * keys_.size());
    const std::vector<KeyFinding> findings = judge_keys(keys_, outcome.best, runner);
    Fit fit{{},
            {all_, before},
            {all_, simulator_.simulate(all_.rows, variant_of(outcome.best))},
            outcome,
            simulator_.first_failure()};
    for (std::size_t key = 0; key < keys_.size(); ++key)
      fit.keys.push_back({keys_[key], stated_[key], outcome.best[key], findings[key]});
    return fit;
  }

 private:
  void read_keys(const std::vector<std::string>& varied) {
    const Config config = load_config(all_.config, simulator_.settings_of({}));
    for (const std::string& text : varied) {
      VariedKey key(text, [this](const std::string& setting) {
        load_config(all_.config, simulator_.settings_of({setting}));
      });
      if (std::ranges::count(keys_, key.key(), &VariedKey::key) != 0)
        throw InputError("--vary " + text, "this key is varied twice");
      stated_.push_back(stated_value(config, key.key()));
      start_.push_back(key.position_near(stated_.back()));
      keys_.push_back(std::move(key));
    }
  }

  // A file that marks only some rows as fitted has made the choice itself.
  void choose_rows(const std::vector<std::string>& held_out) {
    std::vector<Measurement>& rows = all_.rows;
    if (!held_out.empty()) {
      for (Measurement& row : rows) row.fitted = !row.matches_any(held_out);
      return;
    }
    if (std::ranges::any_of(rows, &Measurement::fitted) &&
        !std::ranges::all_of(rows, &Measurement::fitted)) {
      return;
    }
    simulator_.simulate(rows, variant_of(start_));
    // Rows of one run tell much the same, so they are left out together.
    std::map<Experiment, std::size_t> runs;
    std::vector<std::size_t> run_of_row;
    for (const Measurement& row : rows)
      run_of_row.push_back(runs.try_emplace(row.probe.experiment, runs.size()).first->second);
    const std::vector<bool> spare = spare_rows(keys_, start_, run_of_row, runner_of(rows));
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].fitted = !spare[i];
  }

  RowSimulator::Variant variant_of(const Positions& trial) const {
    RowSimulator::Variant settings;
    for (std::size_t key = 0; key < keys_.size(); ++key)
      settings.push_back(keys_[key].key() + "=" + keys_[key].value_at(trial[key]));
    return settings;
  }

  FitRunner runner_of(const std::vector<Measurement>& rows) {
    return [this, &rows](const std::vector<Positions>& trials) {
      std::vector<RowSimulator::Variant> variants;
      for (const Positions& trial : trials) variants.push_back(variant_of(trial));
      std::vector<std::optional<Residuals>> outcomes = simulator_.try_variants(rows, variants);
      for (std::optional<Residuals>& figures : outcomes) {
        for (std::size_t i = 0; figures && i < rows.size(); ++i)
          (*figures)[i] = std::log((*figures)[i] / rows[i].measured);
      }
      return outcomes;
    };
  }

  Measurements all_;
  RowSimulator& simulator_;
  std::vector<VariedKey> keys_;
  std::vector<std::string> stated_;
  Positions start_;
};

// A config names another file by its path from the config's own folder.
std::string name_from(const std::filesystem::path& file, const std::string& name,
                      const Catalog& catalog) {
  if (std::ranges::count(catalog.names(), name) != 0) return name;
  const std::filesystem::path path =
      relative(catalog.resolve(name, name), absolute(file).parent_path());
  return path.has_extension() ? path.string() : "./" + path.string();
}

}  // namespace

Fit fit_keys(Measurements measurements, const FitRequest& request, RowSimulator& simulator) {
  return Fitter(std::move(measurements), simulator).run(request);
}

JsonPtr fitted_config(const Fit& fit, std::vector<std::string> settings,
                      const std::filesystem::path& file) {
  std::vector<std::string> names;
  for (const FittedKey& key : fit.keys) {
    names.push_back(key.range.key());
    settings.push_back(key.range.key() + "=" + key.value());
  }
  auto config = std::make_shared<Json>(
      Json{{"version", 1},
           {"description", fmt::format("Fitted to {}: {}", fit.after.chip, fmt::join(names, ", "))},
           {"extends", name_from(file, fit.after.config, config_catalog)}});
  for (const std::string& text : settings) {
    const Setting setting = parse_setting(text, "--set");
    Json patch;
    Json* place = &patch;
    for (const std::string& part : split_key(setting.key)) place = &(*place)[part];
    *place = *parse_argument(setting.value, "--set " + text);
    config->update(patch, true);
  }
  if (const Json::json_pointer device("/dram/device");
      config->contains(device) && (*config)[device].is_string()) {
    (*config)[device] = name_from(file, (*config)[device], device_catalog);
  }
  return config;
}

}  // namespace millrace
