#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using nlohmann::json;

std::vector<std::string> lines_of_output(const Outcome& outcome) {
  std::vector<std::string> lines;
  std::istringstream text(outcome.out);
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

TEST_CASE("cli: the summary of a run opens with the answer and fits a screen") {
  const Outcome outcome = run_program({"run", "generic", "dlrm", "--param", "batch=8"});
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  const std::vector<std::string> lines = lines_of_output(outcome);
  REQUIRE(lines.size() > 3);
  CHECK(lines[0].starts_with("dlrm on generic (batch=8,"));
  CHECK(lines[2].starts_with("Time: "));
  CHECK(lines[3].starts_with("The bottleneck is "));
  CHECK(lines.size() <= 24);
  for (const std::string& line : lines) CHECK(line.size() <= 100);
  CHECK_THAT(outcome.out, Contains("\ndram ") && Contains("Slowest operations") &&
                              Contains("--full") && !Contains("core3.vector"));
}

TEST_CASE("cli: long titles, sentences and descriptions keep within 100 columns") {
  write_scratch("model.json", tiny("llama"));
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"run", "generic", "model.json", "--set=fabric.kind=mesh",
                                 "--param=context=8", "--param=output_tokens=2"},
        {"inspect", "model.json"},
        {"list"}}) {
    const Outcome outcome = run_program(command);
    INFO(outcome.out << outcome.err);
    REQUIRE(outcome.status == 0);
    CHECK(std::ranges::max(lines_of_output(outcome), {}, &std::string::size).size() <= 100);
    CHECK_THAT(outcome.out, Contains(command[0] == "list" ? "DIMM\n" : "weight_dtype=bf16)\n"));
  }
}

TEST_CASE("cli: a model's folder stands for its config.json") {
  write_scratch("Tiny-1M/config.json", tiny("llama"));
  write_scratch("empty/weights.txt", "");
  const Outcome by_file = run_program({"inspect", "Tiny-1M/config.json"});
  CHECK(by_file.out.starts_with("Tiny-1M ("));
  for (const char* folder : {"Tiny-1M", "Tiny-1M/"})
    CHECK(run_program({"inspect", folder}).out == by_file.out);
  CHECK_THAT(run_program({"inspect", "empty"}).err, Contains("'empty' has no config.json"));
}

TEST_CASE("cli: --full prints every table") {
  const Outcome outcome =
      run_program({"run", "generic", "dlrm", "--param", "batch=8", "--verify", "--full"});
  for (const char* part : {"Time: ", "Verified: ", "\ndram ", "\npcie ", "write ns", "DRAM channel",
                           "core3.dma", "core3.vector", "Kind of layer", "Slowest operations"}) {
    CHECK_THAT(outcome.out, Contains(part));
  }
}

TEST_CASE("cli: the result has the keys that scripts rely on") {
  const Outcome outcome = run_program(
      {"run", "--set", "l2.size=8MiB", "generic", "dlrm", "--param", "batch=8", "--json", "-"});
  const json result = json::parse(outcome.out);
  for (const char* key :
       {"/version", "/time_ns", "/cycles", "/macs", "/memories/host/read_bytes",
        "/memories/l2/write_bytes", "/memories/l1/peak_gb_s", "/memories/dram/bandwidth_gb_s",
        "/memories/dram/read_latency_ns/p99", "/memories/dram/write_latency_ns/max",
        "/links/pcie/read_latency_ns/p50", "/requesters/core0.dma/stalled_ns",
        "/pcie/to_host_bytes", "/ops/0/start_ns", "/ops/0/compute_cycles"}) {
    INFO(key);
    CHECK(result.at(json::json_pointer(key)).is_number());
  }
  CHECK(result["program"] == "millrace 0.1.0");
  CHECK(result["workload"]["params"]["batch"] == 8);
  CHECK(result["config"]["l2"]["size"] == "8 MiB");
  CHECK(result["ops"][0]["id"] == 1);
  // The host sends the dense features and the indices.
  CHECK(result["pcie"]["to_device_bytes"] == 8 * 13 * 2 + 8 * 8 * 32 * 4);
}

TEST_CASE("cli: the same inputs give the same bytes") {
  const auto result_on = [](const std::string& config, const std::string& flag) {
    return run_program({"run", config, "dlrm", "--param=batch=8", "--json=-", flag}).out;
  };
  const std::string first = result_on("generic", "--out=results");
  CHECK_THAT(first, Contains("time_ns"));
  CHECK(read_whole(scratch_folder() / "results/result.json") == first);
  CHECK_THAT(read_whole(scratch_folder() / "results/ops.csv"), Contains("\"table7\""));
  CHECK(result_on("generic", "--verify") == first);
  CHECK(run_program({"show", "generic", "--json", "resolved.json"}).status == 0);
  CHECK(result_on("resolved.json", "--set=cores.count=4") == first);
}

TEST_CASE("cli: --exact turns off DRAM's shortcuts whatever their keys say") {
  const auto result_with = [](std::vector<std::string> words) {
    words.insert(words.begin(), {"run", "generic", "resnet18", "--json=-"});
    return json::parse(run_program(words).out);
  };
  const json exact =
      result_with({"--exact", "--set=simulation.exact=false", "--set=dram.controller.units=true",
                   "--set=dram.controller.force_joins_after=0"});
  const json by_keys =
      result_with({"--set=dram.controller.units=false", "--set=dram.controller.lockstep=false"});
  CHECK(exact["config"]["simulation"]["exact"] == true);
  CHECK(by_keys["config"]["simulation"]["exact"] == false);
  CHECK(exact["memories"] == by_keys["memories"]);
}

TEST_CASE("cli: logging and recording change no figure, though joins are forced") {
  const auto result_with = [](const std::string& flag) {
    return run_program({"run", "onnxim-4core", "bert-base", "--param=layers=1",
                        "--param=context=32", "--set=dram.controller.force_joins_after=0",
                        "--json=-", flag})
        .out;
  };
  const std::string plain = result_with("--set=simulation.exact=false");
  CHECK((result_with("--dram-log=/dev/null") == plain));
  CHECK((result_with("--out=recorded") == plain));
  CHECK((json::parse(result_with("--exact"))["memories"] != json::parse(plain)["memories"]));
}

TEST_CASE("cli: bench and explain take --exact") {
  for (std::vector<std::string> words : std::vector<std::vector<std::string>>{
           {"bench", "generic", "idle-latency"},
           {"explain", "generic", "tensor-loads", "--param=tiles=1", "--param=side=8"}}) {
    words.insert(words.end(), {"--exact", "--json=-"});
    CHECK(json::parse(run_program(words).out)["config"]["simulation"]["exact"] == true);
  }
}

TEST_CASE("cli: a long silence in the simulation leaves standard output clean") {
  write_scratch("upload.json", R"({"tensors": {"a": {"shape": [64], "dtype": "i8", "in": "host"},
    "b": {"shape": [64], "dtype": "i8"}}, "ops": [{"op": "copy", "from": "a", "to": "b"}]})");
  const Outcome outcome =
      run_program({"run", "generic", "upload.json", "--set=host.latency=5ms", "--json=-"});
  CHECK(json::parse(outcome.out)["time_ns"] > 5e6);
  // So far a host also keeps PCIe under its peak, and nothing else is said.
  CHECK(outcome.err.starts_with("millrace: warning: this machine cannot reach"));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
}

TEST_CASE("cli: show and list") {
  CHECK_THAT(run_program({"show", "generic", "--set", "dram.channels=2"}).out,
             Contains("64.0 GB/s"));
  const std::string list = run_program({"list"}).out;
  for (const char* name : {"generic", "hbm2-2000", "resnet50", "dlrm", "tensor-loads"})
    CHECK_THAT(list, Contains(name));
  CHECK(json::parse(run_program({"list", "--json", "-"}).out)["configs"][0].contains("name"));
}

TEST_CASE("cli: bad input or usage exits with 2 and prints no result") {
  write_scratch("late.jsonl", R"({"tensors": {"a": {"shape": [64], "dtype": "i8"}}}
{"op": "relu", "inputs": ["a"], "to": "a"}
{"op": "barrier"}
{"op": "rellu"})");
  write_scratch("net.onnx", "");
  const auto [arguments, message] = GENERATE(table<std::vector<std::string>, std::string>({
      {std::vector<std::string>{}, "subcommand"},
      {{"rum"}, "did you mean 'run'?"},
      {{"run", "generic"}, "WORKLOAD"},
      {{"run", "generic", "dlrm", "--verfy"}, "--verfy"},
      {{"run", "generic", "resnt50"}, "did you mean 'resnet50'?"},
      {{"run", "generic", "net.onnx"}, "this is not an ONNX model"},
      {{"run", "generic", "dlrm", "--json", "none/result.json"}, "none/result.json: cannot write"},
      {{"run", "generic", "late.jsonl", "--json", "-"},
       "late.jsonl:4: op: unknown operation 'rellu'"},
  }));
  const Outcome outcome = run_program(arguments);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Contains(message));
}

TEST_CASE("cli: a run that cannot finish exits with 3") {
  write_scratch("slow.json",
                R"({"tensors": {"a": {"shape": [1000000], "dtype": "i8", "in": "l1:0"}},
    "ops": [{"op": "repeat", "count": 9, "ops": [{"op": "relu", "inputs": ["a"], "to": "a"}]}]})");
  const Outcome outcome =
      run_program({"run", "generic", "slow.json", "--set=cores.clock=1kHz",
                   R"(--set=cores.engines.vector={"lanes": 1, "passes": {"relu": 1000}})"});
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.err, Contains("100 days"));
}

TEST_CASE("cli: a full disk is an error") {
  const Outcome outcome = run_program({"list"}, "/dev/full");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains("No space left"));
}

TEST_CASE("cli: compile refuses a misspelt name in after, as run does") {
  const std::string trace = scratch_json(R"({"ops": [
      {"op": "pause", "name": "first", "time": "1 ns"},
      {"op": "pause", "after": ["frist"], "time": "1 ns"}]})");
  const Outcome compiled = run_program({"compile", "generic", trace});
  CHECK(compiled.status == 2);
  CHECK(compiled.err.find("'first'") != std::string::npos);
  CHECK(compiled.err == run_program({"run", "generic", trace}).err);
}

}  // namespace
}  // namespace millrace::test
