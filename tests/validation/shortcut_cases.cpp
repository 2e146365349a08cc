#include "tests/validation/shortcut_cases.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "models/dram/dram_params.hpp"
#include "sim/io/process/children.hpp"
#include "sim/machine/config.hpp"
#include "tests/support/places.hpp"
#include "tests/validation/program_run.hpp"

namespace millrace::test {
namespace {

using Document = nlohmann::json;

std::string beside_cases(const std::string& file) {
  return source_path("tests/validation/shortcuts/" + file);
}

Document read_cases() {
  return Document::parse(std::ifstream(beside_cases("cases.json")), nullptr, true,
                         /*ignore_comments=*/true);
}

Arguments arguments_of(const std::string& text) {
  Arguments words;
  boost::split(words, text, boost::is_space());
  Arguments arguments{words[0], words[1].ends_with(".json") ? beside_cases(words[1]) : words[1]};
  for (const std::string& word : std::span(words).subspan(2))
    arguments.insert(arguments.end(),
                     {word.find('.') < word.find('=') ? "--set" : "--param", word});
  return arguments;
}

// Returns every value of each held figure in a run's result.
Document figures_of(const Arguments& arguments) {
  const Document result = Document::parse(result_of(arguments));
  std::array<std::vector<double>, held_figures.size()> values{
      {{result.at("time_ns").get<double>()}, {}, {result.at("energy_pj").get<double>()}}};
  for (const Document& memory : result.at("memories")) {
    std::size_t latency = 3;
    for (const std::string way : {"read", "write"}) {
      values[1].push_back(memory.at(way + "_bytes"));
      for (const char* statistic : {"mean", "p50", "p99"})
        values.at(latency++).push_back(memory.at(way + "_latency_ns").at(statistic));
    }
  }
  return {{"values", values}, {"share", result.at("simulation").at("detailed_share")}};
}

Deviation deviation_of(const Document& run, const Document& exact) {
  Deviation deviation{.detailed_share = run.at("share")};
  for (std::size_t figure = 0; figure < held_figures.size(); ++figure) {
    const std::vector<double> values = run.at("values").at(figure);
    const std::vector<double> references = exact.at("values").at(figure);
    double& worst = deviation.percent.at(figure);
    for (std::size_t i = 0; i < values.size(); ++i) {
      // A memory that only one of the two runs uses is off by all of its figure.
      const double off = references[i] == 0 ? 1 : std::abs(values[i] / references[i] - 1);
      if (values[i] != references[i]) worst = std::max(worst, off * 100);
    }
  }
  return deviation;
}

Document runs_of(const std::string& text, bool nudges) {
  Arguments arguments = arguments_of(text);
  Document runs{{"default", figures_of(arguments)}};
  arguments.emplace_back("--exact");
  runs["nudged"] = runs["exact"] = figures_of(arguments);
  if (const auto dram = load_config(arguments[0]).dram; dram && nudges) {
    const Time later = to_time(dram->controller.latency, dram->clock()) + 1_ns;
    arguments.insert(arguments.end(),
                     {"--set", fmt::format("dram.controller.latency={}ps", later.count())});
    runs["nudged"] = figures_of(arguments);
  }
  return runs;
}

}  // namespace

std::vector<std::string> all_shortcut_cases() {
  std::vector<std::string> cases;
  const Document document = read_cases();
  for (const Document& group : document.at("groups")) {
    for (const Document& config : group.at("configs")) {
      for (const Document& run : group.at("runs"))
        cases.push_back(config.get<std::string>() + " " + run.get<std::string>());
    }
  }
  return cases;
}

std::vector<std::string> sample_of_shortcut_cases() {
  return read_cases().at("sample");
}

std::vector<ShortcutComparison> compare_with_exact(const std::vector<std::string>& cases,
                                                   bool nudges) {
  const std::vector<ChildOutcome> outcomes = run_in_children(
      cases.size(), [&](std::size_t i) { return runs_of(cases[i], nudges).dump(); });
  std::vector<ShortcutComparison> comparisons;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (!outcomes[i].succeeded) throw std::runtime_error(cases[i] + ": " + outcomes[i].output);
    const Document runs = Document::parse(outcomes[i].output);
    comparisons.push_back({cases[i], deviation_of(runs.at("default"), runs.at("exact")),
                           deviation_of(runs.at("nudged"), runs.at("exact"))});
  }
  return comparisons;
}

}  // namespace millrace::test
