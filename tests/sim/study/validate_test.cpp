#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/study/fit/measurements.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

// product.json has 100 m MACs, and wait.json takes `wait` nanoseconds.
void write_measured_workloads() {
  write_scratch("product.json", R"({"params": {"m": 10},
    "tensors": {"a": {"shape": ["$m", 10], "dtype": "i8"}, "b": {"shape": [10, 10], "dtype": "i8"},
                "c": {"shape": ["$m", 10], "dtype": "i8"}},
    "ops": [{"op": "matmul", "name": "a.b", "a": "a", "b": "b", "to": "c"}]})");
  write_scratch("wait.json", R"({"params": {"wait": 2000}, "tensors": {},
    "ops": [{"op": "pause", "name": "idle", "time": "${wait} ns"}]})");
}

Outcome validate_rows(const std::string& rows, Words flags = {}) {
  write_measured_workloads();
  write_scratch("chip.json", R"({"config": "generic", "rows": [)" + rows + "]}");
  flags.insert(flags.begin(), {"validate", "chip.json"});
  return run_program(flags);
}

nlohmann::json validated(const std::string& rows, Words flags = {}) {
  flags.insert(flags.end(), {"--json", "-"});
  const Outcome outcome = validate_rows(rows, flags);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(outcome.out);
}

std::vector<Measurement> rows_of_csv(const std::string& text, const Words& columns = {}) {
  write_measured_workloads();
  return read_measurements(
             write_scratch("times.csv", text),
             {.config = "generic", .workload = scratch_folder() / "wait.json", .columns = columns})
      .rows;
}

const std::string two_rows = R"(
  {"name": "one", "group": "g", "workload": "product.json", "metric": "macs", "measured": 800,
   "unit": "u", "source": "s", "fitted": true},
  {"name": "two", "group": "h", "workload": "product.json", "metric": "macs", "measured": 2000,
   "slow": true, "tolerance": 0.51})";

TEST_CASE("validate: it gives each error, and the means with fitted rows apart") {
  const nlohmann::json found = validated(two_rows);
  CHECK(found["rows"][0]["error"] == 0.25);
  CHECK(found["rows"][1]["error"] == -0.5);
  CHECK(found["mean_error"] == 0.375);
  CHECK(found["fitted"]["mean_error"] == 0.25);
  CHECK(found["not_fitted"]["mean_error"] == 0.5);
  CHECK(found["groups"][1]["fitted"]["mean_error"].is_null());
  CHECK_THAT(validate_rows(two_rows).out, Contains("Fitted rows") && Contains("Rows not fitted"));
}

TEST_CASE("validate: flags choose rows, and a missed tolerance fails it") {
  for (const Words& flags : {Words{"--rows", "g"}, {"--rows", "o*"}, {"--skip", "h"}, {"--quick"}})
    CHECK(validated(two_rows, flags)["mean_error"] == 0.25);
  CHECK_THAT(validate_rows(two_rows, {"--rows", "three"}).err, Contains("unknown row or group"));
  const Outcome missed = validate_rows(
      R"({"workload": "product.json", "metric": "macs", "measured": 2000, "tolerance": 0.49})");
  CHECK(missed.status == 1);
  CHECK_THAT(missed.out, Contains("MISSED"));
  CHECK(rows_of_csv("time_us,tolerance\n1,5 %\n")[0].tolerance == 0.05);
}

TEST_CASE("validate: a row takes any metric, in its own unit or scale") {
  const nlohmann::json rows =
      validated(R"(
    {"name": "base", "workload": "product.json", "metric": "ops.0.macs", "measured": 800},
    {"workload": "product.json", "metric": "ops.a.b.macs", "scale": 3, "measured": 1},
    {"workload": "product.json", "metric": "macs", "scale": 4000, "inverse": true, "measured": 1},
    {"workload": "product.json", "params": {"m": 30}, "metric": "macs", "measured": 3200,
     "relative_to": "base"},
    {"workload": "wait.json", "set": {"cores.count": 3}, "metric": "config.cores.count", "measured": 1},
    {"workload": "wait.json", "metric": "config.dram.channels", "measured": 1},
    {"workload": "wait.json", "measured": "1 us"},
    {"workload": "wait.json", "metric": "ops.idle.duration_ns", "unit": "ms", "measured": 1},
    {"bench": "idle-latency/l1/64B", "set": {"cores.l1.latency": "9 ns"}, "measured": "1 ns"})",
                {"--set", "cores.count=2", "--set", "dram.channels=5"})["rows"];
  // A read of L1 takes a cycle in its bank, and then the latency.
  const std::vector<double> expected{1000, 3000, 4, 3, 3, 5, 2, 0.002, 10};
  REQUIRE(rows.size() == expected.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    CHECK(rows[i]["simulated"].get<double>() == Approx(expected[i]));
  CHECK(rows[3]["measured"] == 4);
}

TEST_CASE("validate: a metric may be the difference of two") {
  const auto row = [](const std::string& metric) {
    return R"({"workload": "product.json", "measured": 1, "metric": ")" + metric + R"("})";
  };
  CHECK(validated(row("ops.a.b.macs - config.cores.count"))["rows"][0]["simulated"] == 996);
  CHECK(validated(row("macs - ops.a.b.id"))["rows"][0]["simulated"] == 999);
  CHECK_THAT(validate_rows(row("macs - mac")).err, Contains("unknown metric 'mac'"));
}

TEST_CASE("validate: a bad row is refused by name") {
  const auto [fields, message] = GENERATE(table<std::string, std::string>({
      {R"("metric": "time_n", "measured": 1)", "did you mean 'time_ns'"},
      {R"("measured": 1)", "has no unit"},
      {R"("measured": "0 us")", "a number above 0"},
      {R"("measured": "1 W", "metric": "time_ns")", "does not convert"},
      {R"("measured": "1 us", "set": {"cores.cuont": 3})", "cuont"},
      {R"("measured": "1 us", "params": {"n": 3})", "unknown parameter 'n'"},
      {R"("measured": "1 us", "relative_to": "x")", "the name of another row"},
      {R"("measured": "1 us", "bench": "peak")", "either"},
  }));
  const Outcome outcome = validate_rows(R"({"workload": "product.json", )" + fields + "}");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains("chip.json: rows[0]") && Contains(message));
}

TEST_CASE("validate: a table reads the same however it was saved") {
  const std::string text =
      GENERATE(as<std::string>{}, "wait,time_us\n1000,1.5\n2000,1234.5\n",
               "\xEF\xBB\xBFsep=;\r\nBoard 3;;\r\n\r\nWAIT;Time "
               "(us);Notes\r\n1.000;1,5;\"a;\r\nb\"\r\n;;\r\n2000,0;1.234,5\r\n",
               "# by a script\n,wait,latency [us]\n0,1e3,1.500\n,wait,latency "
               "[us]\n1,\"2,000\",\"1,234.5\"\n2,3,n/a",
               "| wait | time (us) |\n|:-----|----------:|\n| 1000 | 1.5 |\n| 2000 | 1234.5 |\n",
               "Wait\tmeasured\n1000\t1.5 us\n2000\t1234.5us\n");
  const std::vector<Measurement> rows = rows_of_csv(text);
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].probe.experiment.params == Words{"wait=2000"});
  CHECK(rows[0].name == "wait wait=1000");
  CHECK(rows[0].measured == 1.5);
  CHECK(rows[1].measured == 1234.5);
  CHECK(rows[1].probe.metric == "time_ns");
  CHECK(rows[1].probe.scale == 0.001);
}

TEST_CASE("validate: columns are parameters, settings and several metrics") {
  const std::vector<Measurement> rows = rows_of_csv(
      "delay,l2.size (MiB),fitted,mine_ms,Power (mW),memories.dram.bandwidth_gb_s,peer_ms\n"
      "7,4,yes,1,2,3,4\n",
      {"delay=params.wait", "mine_ms=measured", "peer_ms=ignore"});
  REQUIRE(rows.size() == 3);
  CHECK(rows[0].probe.experiment.params == Words{"wait=7"});
  CHECK(rows[0].probe.experiment.settings == Words{"l2.size=4 MiB"});
  CHECK(rows[0].fitted);
  CHECK(rows[0].probe.scale == 1e-6);
  CHECK(rows[1].probe.metric == "average_power_w");
  CHECK(rows[1].probe.scale == 1000);
  CHECK(rows[2].probe.metric == "memories.dram.bandwidth_gb_s");
}

TEST_CASE("validate: a column `chips` is that key, as it is in a sweep's table") {
  const std::vector<Measurement> rows = rows_of_csv("Chips,time_us\n4,1\n");
  CHECK(rows.at(0).probe.experiment.settings == Words{"chips=4"});
  CHECK(rows.at(0).probe.experiment.params.empty());
}

TEST_CASE("validate: a table that is ambiguous or broken is refused at its line") {
  CHECK_THROWS_WITH(rows_of_csv("wait;time_us\n1;1,234\n"),
                    Contains("times.csv:2") && Contains("decimal"));
  CHECK_THROWS_WITH(rows_of_csv("wait,time_us\n1,2\n1,2,5\n"),
                    Contains("times.csv:3") && Contains("quotes"));
  CHECK_THROWS_WITH(rows_of_csv("wait,time_us\n1,2\n1,fast\n"), Contains("times.csv:3"));
  CHECK_THROWS_WITH(rows_of_csv("wait,l2.size\n1,2\n"), Contains("the measured one"));
  CHECK_THROWS_WITH(rows_of_csv("who,time_us\nme,2\n"), Contains("'who'") && Contains("=ignore"));
  CHECK_THROWS_WITH(rows_of_csv("wait,time\n1,2\n"), Contains("no unit"));
  CHECK_THROWS_AS(rows_of_csv("1,2\n3,4\n"), InputError);
}

TEST_CASE("validate: an entry takes the chosen lines of a table") {
  write_scratch("all.csv", "board,M,macs\nx,10,500\ny,20,1\nx,30,6000\nx,30,3000\n");
  const nlohmann::json rows = validated(R"({"table": "all.csv", "workload": "product.json",
    "name": "P", "where": {"board": "x"}, "columns": {"board": "ignore"}})")["rows"];
  REQUIRE(rows.size() == 3);
  CHECK(rows[0]["error"] == 1);
  CHECK(rows[1]["error"] == -0.5);
  CHECK(rows[2]["name"] == "P m=30 #2");
}

TEST_CASE("validate: the files of bench are measurements of its machine") {
  REQUIRE(run_program({"bench", "generic", "idle-latency/l2", "--out", "b"}).status == 0);
  for (const char* file : {"b/bench.csv", "b/bench.json"}) {
    const Outcome outcome = run_program({"validate", file, "--config", "generic", "--json", "-"});
    const nlohmann::json found = nlohmann::json::parse(outcome.out);
    CHECK(found["count"] == 2);
    CHECK(found["mean_error"].get<double>() < 1e-9);
  }
}

}  // namespace
}  // namespace millrace::test
