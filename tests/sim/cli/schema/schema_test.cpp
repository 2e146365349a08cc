#include <map>

#include "sim/io/files/catalog.hpp"
#include "tests/sim/cli/schema/validator.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/samples.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Texts = std::vector<std::string>;

// The kind is empty for the files that only the validation reads.
std::string kind_of(const std::filesystem::path& file, const Json& document) {
  const std::filesystem::path folder = file.parent_path().filename();
  if (folder == "pins" || file.filename() == "cases.json") return "";
  for (const auto& [key, kind] : {std::pair("time_ns", "result"),
                                  {"points", "baseline"},
                                  {"workloads", "study"},
                                  {"ops", "workload"},
                                  {"tenants", "workload"},
                                  {"tck", "device"},
                                  {"rows", "measurements"},
                                  {"model_type", "workload"}}) {
    if (document.contains(key)) return kind;
  }
  return "config";
}

void check_valid(const std::string& kind, const Texts& names, const std::vector<Json>& documents) {
  const Texts found = complaints(kind, documents);
  for (std::size_t i = 0; i < names.size(); ++i) {
    INFO(kind << ": " << names[i] << found[i]);
    CHECK(found[i].empty());
  }
}

void check_verdicts(const std::string& kind, const Texts& good, const Texts& bad) {
  Texts all = good;
  all.insert(all.end(), bad.begin(), bad.end());
  std::vector<Json> documents;
  for (const std::string& text : all) documents.push_back(Json::parse(text));
  const Texts found = complaints(kind, documents);
  for (std::size_t i = 0; i < all.size(); ++i) {
    INFO(all[i] << found[i]);
    CHECK(found[i].empty() == (i < good.size()));
  }
}

TEST_CASE("schema: every file that ships, or that the tests keep, is valid") {
  if (!has_validator()) return;
  std::map<std::string, std::pair<Texts, std::vector<Json>>> files;
  for (const char* folder :
       {"configs", "workloads", "tests/samples", "tests/timing", "tests/validation"}) {
    for (const std::filesystem::path& file :
         std::filesystem::recursive_directory_iterator(source_path(folder))) {
      if (file.extension() != ".json" && file.extension() != ".jsonl") continue;
      const Json document = file.extension() == ".json" ? json_in(file) : joined_lines(file);
      auto& [names, documents] = files[kind_of(file, document)];
      names.push_back(file);
      documents.push_back(document);
    }
  }
  files.erase("");
  CHECK(files.size() == 7);
  for (const auto& [kind, each] : files) check_valid(kind, each.first, each.second);
}

TEST_CASE("schema: the results that the program writes are valid, with their configs") {
  if (!has_validator()) return;
  write_scratch("requests.trace", "0x40 READ 1\n");
  write_scratch("nothing.json", R"({"ops": []})");
  write_scratch("tenants.json",
                R"({"slowdown": true, "tenants": {"a": {"workload": "tensor-loads"}}})");
  std::vector<Texts> runs{{sample("config.json"), sample("workload.jsonl")},
                          {"generic", "requests.trace"},
                          {"generic", "tenants.json"}};
  for (const std::string& preset : config_catalog.names()) runs.push_back({preset, "nothing.json"});
  Texts names;
  std::vector<Json> results;
  for (const Texts& run : runs) {
    names.push_back(run[0]);
    results.push_back(Json::parse(run_program({"run", run[0], run[1], "--json", "-"}).out));
  }
  check_valid("result", names, results);
  results[0]["memories"]["dram"]["row_hit"] = 1;
  results[1]["time_ns"] = "1";
  for (const std::string& each : complaints("result", {results[0], results[1]}))
    CHECK(!each.empty());
}

TEST_CASE("schema: of a config, what is misspelt, of the wrong type or out of range fails") {
  if (!has_validator()) return;
  check_verdicts(
      "config",
      {R"({"$schema": "x", "extends": "generic", "chips": 1, "l2": null, "dram": {"clock": "1.6Ghz"}})",
       R"({"cores": {"count": "8", "engines": {"matrix": {"dataflow": "OS"}, "vector": null}}})",
       R"({"l2": {"size": "8mib", "latency": 0, "bank_width": "64 B/cycle", "banks": 4.0}})",
       R"({"host": {"reaches": "l2", "latency": "2 µs"}, "compile": {"ops": {"a": {"b": {"cores": 1}}}}})"},
      {R"({"core": {}})", R"({"l2": {"sise": "1 MiB"}})", R"({"l2": {"size": 1024}})",
       R"({"l2": {"size": "8 ns"}})", R"({"l2": {"size": "8 Mb"}})", R"({"cores": {"count": 0}})",
       R"({"cores": {"count": "four"}})", R"({"l2": {"mode": "cash"}})",
       R"({"pcie": {"lanes": 3}})", R"({"pcie": {"ecrc": 1}})", R"({"chips": 65})",
       R"({"version": 2})", R"({"memories": {"m": {"ways": 2}}})",
       R"({"dram": {"timing": {"CAS": 2}}})",
       R"({"cores": {"engines": {"e": {"kind": "vector", "rows": 8}}}})",
       R"({"cores": {"overrides": {"0": {"count": 2}}}})", R"({"cores": {"overrides": {"a": {}}}})",
       R"({"compile": {"ops": {"a": {"bufers": 1}}}})"});
  check_verdicts("device", {R"({"source": "x", "tck": "1 ns"})"}, {R"({"tCK": "1 ns"})"});
}

TEST_CASE("schema: of a workload, what is misspelt, missing or of the wrong type fails") {
  if (!has_validator()) return;
  const auto with = [](const std::string& op) { return R"({"ops": [)" + op + "]}"; };
  check_verdicts(
      "workload",
      {R"({"model_type": "llama", "anything": 1})", with(R"({"op": "$kind", "to": "x"})"),
       with(
           R"({"op": "ReLU", "inputs": "a", "to": "a", "core": "n - 1", "compile": {"order": "$o"}})")},
      {R"({"tensor": {}, "ops": []})", R"({"tensors": {}})", with("{}"), with(R"({"op": "rellu"})"),
       with(R"({"op": "copy", "from": "a"})"), with(R"({"op": "barrier", "to": "a"})"),
       with(R"({"op": "copy", "from": "a", "to": 1})"), with(R"({"call": "m", "wiht": {}})"),
       with(R"({"op": "repeat", "count": 2, "ops": [{"op": "barier"}]})"),
       with(R"({"op": "relu", "inputs": "a", "to": "a", "then": ["max_pool"]})"),
       with(R"({"op": "relu", "inputs": "a", "to": "a", "compile": {"buffers": 9}})"),
       with(R"({"tensors": {"a": {"shape": [1], "dtype": "int8"}}})"),
       with(R"({"tensors": {"a": {"shape": 1, "dtype": "i8"}}})"),
       with(R"({"tensors": {"a": {"shape": [1], "dtype": "i8", "reshapes": "b"}}})"),
       R"({"macros": {"m": {"ops": [{"op": "end", "nmae": "x"}]}}, "ops": []})"});
}

TEST_CASE("schema: a study's keys and their values are those of a config") {
  if (!has_validator()) return;
  const auto with = [](const std::string& members) {
    return R"({"workloads": "w", )" + members + "}";
  };
  check_verdicts(
      "study",
      {with(R"("sweep": {"config": ["a"], "l2": [null, {"banks": 2}], "params.a.b": ["x"]})"),
       with(R"("set": {"cores.overrides.0,2.engines.e.rows": 8, "compile.ops.a.0.buffers": 1})")},
      {"{}", with(R"("swep": {})"), with(R"("sweep": {"l2.sise": ["1 MiB"]})"),
       with(R"("sweep": {"l2.size": "1 MiB"})"), with(R"("sweep": {"l2.size": ["1 ns"]})"),
       with(R"("sweep": {"cores.count": {"from": 1, "to": 4, "stp": 1}})"),
       with(R"("set": {"cores.engines.e.row": 8})"),
       with(R"("variants": {"v": {"l2.mode": "cash"}})"),
       with(R"("objectives": {"time_ns": "least"})"), with(R"("tolerance": 0.01)")});
  check_verdicts("baseline", {}, {R"({"points": {"p": {"time_ns": [1]}}})", R"({"point": {}})"});
}

TEST_CASE("schema: it has the defaults and the descriptions of the declarations") {
  const Json cores = Json::parse(run_program({"schema", "config"}).out)["properties"]["cores"];
  CHECK(cores["properties"]["queue"]["default"] == 32);
  CHECK_THAT(cores["properties"]["l1"]["properties"]["size"]["description"].get<std::string>(),
             Catch::Contains("from 256 B to 1 TiB"));
  CHECK_FALSE(cores["properties"]["l1"]["properties"]["size"].contains("default"));
  const Outcome typo = run_program({"schema", "confg"});
  CHECK(typo.status == 2);
  CHECK_THAT(typo.err, Catch::Contains("did you mean 'config'"));
}

TEST_CASE("schema: any file may name its schema") {
  std::filesystem::copy(sample(""), scratch_folder());
  for (const char* name : {"config.json", "device.json", "workload.json", "workload.jsonl",
                           "study.json", "baseline.json", "result.json"}) {
    std::string text = read_whole(sample(name));
    write_scratch(name, text.insert(text.find('{') + 1, R"("$schema": "a.json", )"));
  }
  CHECK_THAT(run_program({"check", "study.json", "--baseline", "baseline.json"}).out,
             Catch::Contains(" of 7 points passed") && !Catch::Contains("failed:"));
  CHECK_THAT(run_program({"compare", "result.json", sample("result.json")}).out,
             Catch::Contains("The outcomes are the same"));
}

}  // namespace
}  // namespace millrace::test
