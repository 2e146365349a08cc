#include <iostream>

#include "sim/study/sweep/job.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// This trace declares its parameters only after its first statement.
void write_deep_workload() {
  write_scratch("deep.json", R"({
    "params": {"dtype": "i8", "memory": "l2", "order": "auto", "engine": "vector", "end": 8},
    "ops": [{"tensors": {"a": {"shape": [8], "dtype": "$dtype", "in": "$memory"}}},
            {"op": "relu", "name": "layer.0", "inputs": "a[:$end]", "to": "a[:$end]",
             "engine": "$engine", "compile": {"order": "$order"}}]})");
}

// Checks the study as `check` does before it runs anything.
void prepare(const std::string& members) {
  write_deep_workload();
  const Study study = load_study(write_study(members));
  checked_jobs(study, points_of(study), std::cerr, /*checks_tolerances=*/true);
}

TEST_CASE("study: a misspelt name is found before any point runs") {
  const auto [members, message] = GENERATE(table<std::string, std::string>({
      {R"("sweep": {"params.dtype": ["i8", "bf61"]})",
       "at the point workload=deep.json, params.dtype=bf61"},
      {R"("sweep": {"params.memory": ["l2", "drum"], "l2.banks": [2, 4]})", "did you mean 'dram'"},
      {R"("set": {"params.order": "m_otuer"})", "did you mean 'm_outer'"},
      {R"("set": {"params.engine": "vectro"})", "did you mean 'vector'"},
      {R"("sweep": {"compile.ops.layr.0.buffers": [1, 2]})", "did you mean 'layer.0'"},
      {R"("metrics": ["memories.dram.raed_bytes"])", "did you mean 'memories.dram.read_bytes'"},
      {R"("metrics": ["memories.drum.row_hits"])", "did you mean 'memories.dram.row_hits'"},
      {R"("metrics": ["requesters.core4.dma"])", "metrics: unknown metric"},
      {R"("metrics": ["memories.dram.channels[8].row_hits"])", "unknown metric"},
      {R"("metrics": ["ops.layr.0.duration_ns"])", "did you mean 'ops.layer.0.duration_ns'"},
      {R"("metrics": ["ops.*.duraton_ns"])", "unknown metric"},
      {R"("metrics": ["config.l2.sise"])", "did you mean 'config.l2.size'"},
      {R"("metrics": ["****************************************q*j"])", "unknown metric"},
      {R"("objectives": {"energy": "min"})", "objectives: unknown metric"},
      {R"("tolerance": {"tim_ns": "1%"})", "did you mean 'time_ns'"},
      {R"("budgets": [{"metric": "mac", "max": 1}])", "budgets[0]: unknown metric"},
  }));
  INFO(members);
  CHECK_THROWS_WITH(prepare(R"("workloads": ["deep.json"], )" + members), Contains(message));
}

TEST_CASE("study: what is right for some points is left to fail at the others") {
  const std::string members = GENERATE(
      R"("sweep": {"l2": [null, {}], "params.memory": ["l2"]}, "metrics": ["memories.l2"])",
      R"("sweep": {"params.end": [9, 8]}, "set": {"params.dtype": "i8"})",
      R"("variants": {"a": {}, "b": {"cores.count": 5}}, "metrics": ["requesters.core4.dma"])");
  CHECK_NOTHROW(prepare(R"("workloads": ["deep.json"], )" + members));
  CHECK_NOTHROW(prepare(R"("workloads": ["load.json", "deep.json"],
    "set": {"compile.ops.layer.0.buffers": 1}, "metrics": ["ops.load", "ops.layer.0"])"));
}

TEST_CASE("study: a typo stops it before it writes anything") {
  write_deep_workload();
  write_study(R"("workloads": ["deep.json"], "sweep": {"params.dtype": ["i8", "i9"]})");
  CHECK(run_program({"sweep", "study.json", "--out", "out"}).status == 2);
  CHECK_FALSE(std::filesystem::exists(scratch_folder() / "out"));
}

TEST_CASE("study: no metric of a real result is taken for a typo") {
  const std::string samples = source_path("tests/samples/version1/");
  const std::string workload = GENERATE_COPY(samples + "workload.json", samples + "workload.jsonl",
                                             write_scratch("requests.trace", "0x40 READ 1\n"));
  StudyFlags flags{.settings = {"config=" + samples + "config.json", "host.call=1us"}};
  std::vector<std::string> run{"run", samples + "config.json", workload, "--json=-",
                               "--set=host.call=1us"};
  if (workload.ends_with(".json")) {
    flags.params = {"iterations=3"};
    run.emplace_back("--param=iterations=3");
  }
  const Node result(parse_json(run_program(run).out, "result"), "result");
  Study study = load_study(write_study(R"("workloads": [")" + workload + "\"]"), flags);
  for (const Reading& metric : select_metrics(result, {"*", "*[*", "ops", "config"})) {
    study.metrics.push_back(metric.path);
  }
  CHECK(study.metrics.size() > 400);
  CHECK_NOTHROW(checked_jobs(study, points_of(study), std::cerr));
}

}  // namespace
}  // namespace millrace::test
