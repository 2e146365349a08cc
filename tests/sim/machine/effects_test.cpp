#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "sim/io/errors.hpp"
#include "sim/io/process/children.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/reference.hpp"
#include "sim/study/run.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

// effects.json says how its table is read.

namespace millrace::test {
namespace {

using Keys = std::map<std::string, std::set<std::string>>;  // by section

Keys declared_keys() {
  std::string page = key_reference();
  std::erase(page, '`');
  std::istringstream lines(page);
  Keys keys;
  std::string section;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("## ")) section = line.substr(3);
    if (line.starts_with("| ") && !line.starts_with("| Key ")) {
      keys[section].insert(line.substr(2, line.find(' ', 2) - 2));
    }
  }
  return keys;
}

std::vector<std::string> words_of(const Json& group, const char* member) {
  std::istringstream text(group.value(member, ""));
  return {std::istream_iterator<std::string>(text), {}};
}

struct Row {
  std::string section, key, effect;
  std::size_t before, after;  // among the experiments
};

struct Table {
  Table() {
    const JsonPtr groups =
        parse_json(read_whole(source_path("tests/sim/machine/effects.json")), "effects.json");
    for (const Json& group : *groups) add_group(group);
  }

  void add_group(const Json& group) {
    const std::string block = group.at("block");
    const std::string section = group.value("section", block);
    const std::string workload = group.at("workload");
    Experiment base{source_path("tests/sim/machine/effects/" + workload + ".json"),
                    words_of(group, "set"), words_of(group, "params")};
    // Trials would cost more than the runs themselves.
    base.settings.insert(base.settings.begin(), "compile.trials=0");
    const std::size_t before = experiments.size();
    experiments.push_back(base);
    for (const char* effect :
         {"slower", "faster", "differs", "dearer", "larger", "refused", "exempt"}) {
      const Json values = group.value(effect, Json::object());
      for (const auto& [pattern, value] : values.items()) {
        for (const std::string& key : matches(section, pattern)) {
          if (effect == std::string_view("exempt")) {
            rows.push_back({section, key, effect, before, before});
            continue;
          }
          rows.push_back({section, key, effect, before, experiments.size()});
          experiments.emplace_back(base).settings.push_back(
              fmt::format("{}.{}={}", block, key, value.dump()));
        }
      }
    }
  }

  std::vector<std::string> matches(const std::string& section, std::string pattern) const {
    if (!pattern.ends_with('*')) return {pattern};
    pattern.pop_back();
    std::vector<std::string> keys;
    for (const std::string& key : declared.at(section)) {
      if (key.starts_with(pattern)) keys.push_back(key);
    }
    return keys;
  }

  Keys declared = declared_keys();
  std::vector<Experiment> experiments;
  std::vector<Row> rows;
};

// A bad config throws, so only a workload that the machine cannot run counts as refused.
std::string outcome_of(const Experiment& experiment) {
  const Config config = load_config(experiment.config, experiment.settings);
  try {
    const Result result = run(config, *open(experiment));
    return Json{{"time", result.time.count()},
                {"energy", result.energy.total()},
                {"area", result.area.total()}}
        .dump();
  } catch (const InputError& error) {
    return Json{{"refusal", error.what()}}.dump();
  }
}

bool has_effect(const std::string& effect, const Json& before, const Json& after) {
  if (before.contains("refusal")) return false;
  if (after.contains("refusal")) return effect == "refused";
  return (effect == "slower" && after["time"] > before["time"]) ||
         (effect == "faster" && after["time"] < before["time"]) ||
         (effect == "differs" && after["time"] != before["time"]) ||
         (effect == "dearer" && after["energy"] > before["energy"]) ||
         (effect == "larger" && after["area"] > before["area"]) || effect == "exempt";
}

TEST_CASE("effects: every config key has a row in effects.json") {
  const Table table;
  REQUIRE(table.declared.contains("cores"));
  Keys without_row = table.declared;
  for (const Row& row : table.rows) without_row[row.section].erase(row.key);
  for (const auto& [section, keys] : without_row) {
    CAPTURE(section);
    for (const std::string& key : keys) FAIL_CHECK("add a row for " << key);
  }
}

TEST_CASE("effects: changing a key changes the run as its row says") {
  const Table table;
  const std::vector<ChildOutcome> outcomes = run_in_children(
      table.experiments.size(), [&](std::size_t i) { return outcome_of(table.experiments[i]); });
  for (const Row& row : table.rows) {
    const ChildOutcome& before = outcomes[row.before];
    const ChildOutcome& after = outcomes[row.after];
    const std::vector<std::string>& settings = table.experiments[row.after].settings;
    INFO(fmt::format("{} should be '{}' with {}\nbefore: {}\nafter: {}", row.key, row.effect,
                     fmt::join(settings, " "), before.output, after.output));
    const bool holds =
        before.succeeded && after.succeeded &&
        has_effect(row.effect, Json::parse(before.output), Json::parse(after.output));
    CHECK(holds);
  }
}

}  // namespace
}  // namespace millrace::test
