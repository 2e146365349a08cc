#include "tests/sim/support/samples.hpp"

#include <fmt/format.h>

#include "sim/machine/config.hpp"
#include "sim/result/study/compare.hpp"
#include "sim/study/check/baseline.hpp"
#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/support/testing.hpp"

// Nothing here depends on a simulated time, or on a default.
namespace millrace::test {
namespace {

std::string kinds_of(const std::vector<Operation>& ops) {
  std::string kinds;
  for (const Operation& op : ops) kinds += fmt::format("{} ", op.op_name());
  return kinds;
}

Json result_of(const std::string& workload, const std::string& flag = "--verify") {
  const Outcome outcome = run_program(
      {"run", sample("config.json"), sample(workload), flag, "--json", "new_result.json"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return json_in(scratch_folder() / "new_result.json");
}

// The terms are for the stem, with 3 x 3 taps of 2 channels, the hidden layer, and the head.
constexpr int network_macs = 2 * (4 * 4 * 32 * 3 * 3 * 2 + 128 * 128 + 64 * 10);

TEST_CASE("version 1: each key of a config and of its device resolves as it did") {
  const Json before = json_in(sample("resolved.json"));
  Json written = json_in(sample("config.json"));
  written["dram"].update(json_in(sample("device.json")), /*merge_objects=*/true);
  const Json keys = written.flatten();
  const Json now = *load_config(sample("config.json")).resolved;
  std::string unresolved;
  for (const auto& item : keys.items()) {
    const Json::json_pointer key(item.key());
    INFO(item.key());
    if (before.contains(key)) {
      CHECK(now.at(key) == before.at(key));
    } else {
      unresolved += item.key() + " ";
    }
  }
  CHECK(unresolved ==
        "/description /extends /chips /dram/device /dram/version /dram/description /dram/source ");
}

TEST_CASE("version 1: a resolved config is read whole, also that of a result") {
  const Json before = json_in(sample("resolved.json"));
  CHECK(json_in(sample("result.json")).at("config") == before);
  const Config config = load_config(sample("resolved.json"));
  for (const Json& difference : Json::diff(before, *config.resolved)) {
    INFO(difference);
    CHECK(difference.at("op") == "add");
  }
  CHECK(config.cores.at(2).clock.hertz() == 600'000'000);
  CHECK(config.engine_names() == std::vector<std::string>{"matrix", "vector", "pixels"});
}

TEST_CASE("version 1: a trace is read whole, and so is its compiled form") {
  const Census read(sample("workload.json"));
  const std::vector<Operation>& ops = read.ops;
  REQUIRE(kinds_of(ops) == "conv max_pool matmul matmul softmax gather gather gather ");
  CHECK(ops[0].then.size() == 2);
  CHECK(ops[0].get<Window>().pad_before == Window::Pair{1, 1});
  CHECK(ops[0].get<Window>().pad_after == Window::Pair{0, 0});
  CHECK(read.labels.name_of(ops[3].order.labels.at(0)) == "head");
  CHECK(ops[6].inputs[1].element_at(0) == 32);
  CHECK(ops[6].origin.part_of == "bags");
  CHECK(read.labels.name_of(ops[6].order.stream.value()) == "1");
  CHECK(read.labels.name_of(ops[6].order.after.at(0)) == "head");
  CHECK(ops[7].inputs[1].tensor().values->list ==
        std::vector<std::int64_t>{3, 1, 4, 1, 5, 9, 2, 6});
  CHECK(result_of("workload.json")["macs"] == network_macs);
  CHECK(result_of("compiled.jsonl")["macs"] == network_macs);
}

TEST_CASE("version 1: a streamed trace is read whole") {
  const Census read(sample("workload.jsonl"));
  const std::vector<Operation>& ops = read.ops;
  REQUIRE(kinds_of(ops) ==
          "cache prefetch wait allocate matmul fetch written free copy gather scatter copy barrier "
          "matmul matmul matmul end transpose pause read write ");
  CHECK(ops[8].output.tensor().pinned_at == 4_KiB);
  CHECK(ops[11].get<Rearrangement>().by_core.value().in_flight == 4);
  CHECK(ops[18].get<Pause>().duration == 100_ns);
  CHECK(ops[20].get<Accesses>().stride == 64_B);
  const Json result = result_of("workload.jsonl");
  CHECK(result["macs"] == 2 * 32 * 32 * 32);
  CHECK(result["residency"]["copies_to_device"] == 1);
  CHECK(result["residency"]["copies_to_host"] == 1);
}

TEST_CASE("version 1: a study has the points of its baseline, and the metrics") {
  const Study study = load_study(sample("study.json"));
  CHECK(study.tolerances.size() == 3);
  CHECK(study.budgets.at(0).max == 1e9);
  CHECK(study.timeout == std::chrono::seconds(300));
  const Outcome checked = run_program(
      {"check", sample("study.json"), "--baseline", sample("baseline.json"), "--out", "out"});
  INFO(checked.out << checked.err);
  CHECK_THAT(checked.out, Catch::Contains(" of 7 points passed") && !Catch::Contains("missing") &&
                              !Catch::Contains("failed:") && !Catch::Contains("budget"));

  const Json table =
      Json::parse(run_program({"sweep", sample("study.json"), "--out", "out", "--json", "-"}).out);
  CHECK(table["baseline"] == Json{{"variant", "plain"}});
  CHECK(table["objectives"] == Json{{"time_ns", "min"}, {"l2.line", "max"}});
  CHECK(table["points"][0]["config.pcie.lanes"] == 16);
  CHECK(table["points"][0].contains("memories.dram.channels[1].row_hits"));

  const Json points = json_in(sample("baseline.json")).at("points");
  const Baseline baseline = read_baseline(sample("baseline.json"));
  for (const auto& point : points.items()) {
    const Readings& metrics = baseline.at(point.key());
    CHECK(metrics.size() == point.value().size());
    CHECK(*find_metric(metrics, "time_ns") == MetricValue(point.value()["time_ns"].get<double>()));
  }
}

TEST_CASE("version 1: a result compares with a new one, which has all its keys") {
  const Json before = json_in(sample("result.json"));
  const Json now = result_of("workload.json", "--param=iterations=2");
  for (const Json& difference : Json::diff(before, now)) {
    // The compiler may come to fuse or add operations.
    if (difference.at("path").get<std::string>().starts_with("/ops/")) continue;
    INFO(difference);
    CHECK(difference.at("op") != "remove");
  }
  for (const auto& item : before.at("ops").at(0).items()) CHECK(now["ops"][0].contains(item.key()));

  const Comparison comparison =
      compare_results(sample("result.json"), scratch_folder() / "new_result.json");
  CHECK(comparison.ops.size() >= before.at("ops").size());
  const auto time = [&](const char* name) {
    const auto found = std::ranges::find(comparison.time, name, &Change::name);
    REQUIRE(found != comparison.time.end());
    return std::get<double>(found->a.value());
  };
  CHECK(time("time_ns") == before.at("time_ns").get<double>());
  CHECK(time("macs") == 2 * network_macs);
  CHECK(time("iteration_latency_ns.max") == before["iteration_latency_ns"]["max"].get<double>());
}

}  // namespace
}  // namespace millrace::test
