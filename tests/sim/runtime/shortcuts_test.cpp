#include <nlohmann/json.hpp>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/testing.hpp"
#include "tests/validation/program_run.hpp"

namespace millrace::test {
namespace {

using nlohmann::json;
using Words = std::vector<std::string>;

json figures_of(Words words, bool exact) {
  if (words[1].ends_with(".json")) words[1] = scratch_folder() / words[1];
  if (exact) words.emplace_back("--exact");
  return json::parse(result_of(words));
}

void write_copy_and_neighbours() {
  write_scratch("copy.json", R"({"params": {"n": 65536},
    "tensors": {"a": {"shape": ["$n"], "dtype": "i8"}, "b": {"shape": ["$n"], "dtype": "i8"}},
    "ops": [{"op": "copy", "from": "a", "to": "b"}]})");
  write_scratch("neighbours.json", R"({"tensors": {
      "table": {"shape": [100000, 256], "dtype": "i8"},
      "ids": {"shape": [16, 64], "dtype": "i32", "values": {"uniform": true, "seed": 1}},
      "rows": {"shape": [64, 256], "dtype": "i8", "in": "l1:0"},
      "bulk": {"shape": [8388608], "dtype": "i8"}},
    "ops": [{"op": "read", "tensor": "bulk", "core": 1, "size": "4 KiB", "in_flight": 64},
      {"op": "repeat", "count": 16, "index": "i", "ops": [
        {"op": "gather", "table": "table", "indices": "ids[$i]", "to": "rows", "stream": 0}]}]})");
}

TEST_CASE("soc: DRAM's shortcuts change no figure of a short or uneven run") {
  write_copy_and_neighbours();
  const Words words = GENERATE(values<Words>({
      {"tpuv3", "copy.json"},
      {"onnxim-4core", "copy.json", "--param=n=1048576"},
      {"metis", "copy.json"},
      {"generic", "neighbours.json"},
      {"rngd", "neighbours.json"},
      {"generic", "staged-matmul"},
      {"generic", "resnet18", "--set=l2.mode=cache"},
      {"generic", "resnet18", "--set=dram.device=lpddr5-6400"},
      {"rngd", "resnet18"},
      {"tpuv3", "tensor-moves"},
      {"onnxim-4core", "dlrm", "--param=batch=32"},
      {"onnxim-4core", "bert-base", "--param=layers=1"},
  }));
  CAPTURE(words);
  const json usual = figures_of(words, false);
  const json exact = figures_of(words, true);
  for (const char* key : {"time_ns", "energy_pj", "memories"}) {
    CAPTURE(key);
    CHECK(json::diff(usual[key], exact[key]) == json::array());
  }
}

TEST_CASE("soc: forced joins keep the figures of a long run within their bounds") {
  Errors times;
  for (const char* config : {"generic", "onnxim-4core"}) {
    CAPTURE(config);
    const Words words{config, "llama-3.2-1b", "--param=layers=3", "--param=dtype=i8"};
    const json usual = figures_of(words, false).flatten();
    const json exact = figures_of(words, true).flatten();
    times.add(usual["/time_ns"], exact["/time_ns"]);
    CHECK(usual["/energy_pj"].get<double>() ==
          Approx(exact["/energy_pj"].get<double>()).epsilon(0.03));
    for (const auto& [path, value] : exact.items()) {
      if (!path.starts_with("/memories/") || path.find("/channels/") != std::string::npos) continue;
      const bool is_latency =
          path.find("latency_ns/") != std::string::npos && !path.ends_with("max");
      if (!is_latency && !path.ends_with("_bytes")) continue;
      CAPTURE(path);
      CHECK(usual[path].get<double>() ==
            Approx(value.get<double>()).epsilon(is_latency ? 0.1 : 0.01));
    }
  }
  CHECK(times.mean() < 1);
  CHECK(times.worst() > 0);
}

TEST_CASE("soc: the program, which runs ahead of the kernel, gives the kernel's times") {
  const auto ahead =
      nlohmann::json::parse(run_program({"run", "generic", "resnet18", "--json", "-"}).out);
  const Result in_step = run_one({.workload = "resnet18", .config = "generic"});
  REQUIRE(ahead["ops"].size() == in_step.ops.size());
  for (std::size_t i = 0; i < in_step.ops.size(); ++i) {
    CHECK(ahead["ops"][i]["end_ns"] == to_ns(in_step.ops[i].end));
  }
}

}  // namespace
}  // namespace millrace::test
