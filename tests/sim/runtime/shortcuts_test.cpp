#include <nlohmann/json.hpp>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("soc: networks take as long with DRAM channels in lockstep as without") {
  std::vector<Experiment> experiments;
  for (Experiment experiment : std::vector<Experiment>{
           {.workload = "resnet18"},
           {.workload = "tensor-loads"},
           {.workload = "resnet18", .config = "rngd"},
           {.workload = "mobilenetv2", .config = "onnxim-4core"},
           {.workload = "bert-base", .params = {"layers=2"}, .config = "onnxim-4core"}}) {
    experiments.push_back(experiment);
    experiment.settings = {"dram.controller.lockstep=false"};
    experiments.push_back(experiment);
  }
  const std::vector<Result> results = run_all(experiments);
  Errors errors;
  for (std::size_t i = 0; i < results.size(); i += 2) {
    errors.add(results[i].time.real(), results[i + 1].time.real());
  }
  CHECK(errors.mean() < 1);
  CHECK(errors.worst() < 2);
}

TEST_CASE("soc: the program, which runs ahead of the kernel, gives the kernel's times") {
  const auto ahead =
      nlohmann::json::parse(run_program({"run", "generic", "resnet18", "--json", "-"}).out);
  const Result in_step = run_one({"resnet18"});
  REQUIRE(ahead["ops"].size() == in_step.ops.size());
  for (std::size_t i = 0; i < in_step.ops.size(); ++i) {
    CHECK(ahead["ops"][i]["end_ns"] == to_ns(in_step.ops[i].end));
  }
}

}  // namespace
}  // namespace millrace::test
