// A reader that meets an unknown key lists those that it allows. These tests ask it in every object
// of some documents, and hold the schema to the answers.
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/machine/config.hpp"
#include "sim/study/check/baseline.hpp"
#include "sim/study/fit/measurements.hpp"
#include "tests/sim/cli/schema/validator.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/samples.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Pointer = Json::json_pointer;

void add_objects(const Json& value, const Pointer& place, std::vector<Pointer>& into) {
  if (value.is_object()) into.push_back(place);
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) add_objects(item.value(), place / item.key(), into);
}

class Survey {
 public:
  Survey(std::string kind, void (*read)(const std::string& file))
      : kind_(std::move(kind)), read_(read) {
    std::filesystem::copy(sample(""), scratch_folder());
  }

  void add(const Json& document) {
    std::vector<Pointer> places;
    add_objects(document, Pointer(), places);
    Json& filled = filled_.emplace_back(document);
    for (const Pointer& place : places) {
      for (const std::string& key : keys_allowed(document, place)) {
        keys_.insert(key);
        // The reader lists these two, only to refuse them with a better message.
        const bool is_override = !place.empty() && !place.parent_pointer().empty() &&
                                 place.parent_pointer().back() == "overrides";
        if (!is_override || (key != "count" && key != "overrides"))
          filled[place].emplace(key, nullptr);
      }
    }
  }

  // The documents are valid with every key that the reader allows.
  void check() const {
    REQUIRE_FALSE(keys_.empty());
    for (const std::string& found : complaints(kind_, filled_)) {
      INFO("sim/cli/schema lacks a key of the " << kind_ << "'s reader:" << found);
      CHECK(found.empty());
    }
  }

  // This check is for a schema that is not made from declarations.
  void check_none_is_spare() const {
    Json schema = Json::parse(run_program({"schema", kind_}).out);
    for (const char* derived : {"config", "engine", "choices", "settings", "axes"}) {
      if (schema.contains("definitions")) schema["definitions"].erase(derived);
    }
    std::vector<Pointer> places;
    add_objects(schema, Pointer(), places);
    for (const Pointer& place : places) {
      if (place.empty() || place.back() != "properties") continue;
      for (const auto& item : schema[place].items()) {
        INFO("the " << kind_ << "'s reader has no key " << item.key());
        CHECK((item.key() == "$schema" || keys_.contains(item.key())));
      }
    }
  }

 private:
  // There is no list where the user chooses the keys.
  std::vector<std::string> keys_allowed(Json document, const Pointer& place) const {
    document[place]["zzz"] = 0;
    std::vector<std::string> keys;
    try {
      read_(write_scratch("probe.json", document.dump()));
    } catch (const InputError& error) {
      const std::string message = error.what();
      constexpr std::string_view mark = "Allowed: ";
      if (message.find("unknown key 'zzz'") == std::string::npos) return {};
      const std::string list = message.substr(message.find(mark) + mark.size());
      boost::split(keys, list, [](char c) { return c == ','; });
    }
    for (std::string& key : keys) boost::trim(key);
    std::erase(keys, "...");
    return keys;
  }

  std::string kind_;
  void (*read_)(const std::string&);
  std::vector<Json> filled_;
  std::set<std::string> keys_;
};

void read_trace(const std::string& file) {
  const std::unique_ptr<Workload> workload = open_workload(file);
  while (workload->next()) {
  }
}

TEST_CASE("schema: it has every key that the reader of configs allows") {
  if (!has_validator()) return;
  Survey survey("config", [](const std::string& file) { load_config(file); });
  survey.add(json_in(sample("config.json")));
  survey.add(*load_config(sample("config.json")).resolved);
  survey.check();
}

TEST_CASE("schema: it has every key that the reader of DRAM devices allows") {
  if (!has_validator()) return;
  Survey survey("device",
                [](const std::string& file) { load_config("generic", {"dram.device=" + file}); });
  survey.add(json_in(sample("device.json")));
  survey.check();
}

TEST_CASE("schema: it has just the keys that the reader of traces allows") {
  if (!has_validator()) return;
  Survey survey("workload", read_trace);
  survey.add(json_in(sample("workload.json")));
  survey.add(joined_lines(sample("workload.jsonl")));
  survey.add(Json::parse(R"({"tenants": {"a": {"workload": "tensor-loads"}}})"));
  survey.add(Json::parse(R"({"version": 1, "tensors": {"x": {"shape": [1, 1, 4, 4], "dtype": "i8"}},
    "ops": [{"op": "attention", "q": "x", "k": "x", "v": "x", "to": "x"}, {"op": "begin"},
            {"op": "online_softmax", "scores": "x", "to": "x"}, {"op": "end"}]})"));
  survey.add(Json::parse(R"({"version": 1, "tensors": {"x": {"shape": [4], "dtype": "i8"}},
    "ops": [{"op": "send", "from": "x", "chip": 1}, {"op": "exchange", "from": ["x"], "by": [1]}]})"));
  survey.check();
  survey.check_none_is_spare();
}

TEST_CASE("schema: it checks the keys of every operation") {
  if (!has_validator()) return;
  std::vector<Json> traces;
  for (const OpKind* kind : ops::all())
    traces.emplace_back()["ops"][0] = {{"op", kind->name}, {"zzz", 0}};
  for (const std::string& found : complaints("workload", traces)) {
    CHECK_THAT(found, Catch::Contains("'zzz'"));
  }
}

TEST_CASE("schema: it has just the keys that the reader of studies allows") {
  if (!has_validator()) return;
  Survey survey("study", [](const std::string& file) { load_study(file); });
  survey.add(json_in(sample("study.json")));
  survey.check();
  survey.check_none_is_spare();
}

TEST_CASE("schema: it has just the keys that the reader of baselines allows") {
  if (!has_validator()) return;
  Survey survey("baseline", [](const std::string& file) { read_baseline(file); });
  survey.add(json_in(sample("baseline.json")));
  survey.check();
  survey.check_none_is_spare();
}

TEST_CASE("schema: it has just the keys that the reader of measurements allows") {
  if (!has_validator()) return;
  Survey survey("measurements", [](const std::string& file) { read_measurements(file); });
  survey.add(Json::parse(R"({"config": "generic", "rows": [{"bench": "b", "measured": "1 ns"}]})"));
  survey.check();
  survey.check_none_is_spare();
}

}  // namespace
}  // namespace millrace::test
