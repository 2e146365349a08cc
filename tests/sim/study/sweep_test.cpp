#include <algorithm>

#include "tests/sim/frontend/tiny_transformer.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr const char* twelve_points = R"("workloads": ["chase.json"],
  "sweep": {"params.count": [10, 20, 40], "l2.latency": {"from": "10 cycles", "to": "40 cycles", "step": "10 cycles"}})";
// The second point would take many minutes.
constexpr const char* one_endless_point =
    R"("workloads": ["chase.json"], "sweep": {"params.count": [10, 1000000000, 20]})";

Outcome sweep(const std::string& out, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"sweep", "study.json", "--out", out});
  return run_program(flags);
}

double time_of(const CsvRow& row) {
  return std::stod(row.at("time_ns"));
}

TEST_CASE("sweep: a row is what run gives for its point") {
  write_study(twelve_points);
  REQUIRE(sweep("out", {"--set", "cores.count=2"}).status == 0);
  CHECK(table_in("out").starts_with("workload,params.count,l2.latency,status,time_ns,"));
  const std::vector<CsvRow> rows = rows_in("out");
  REQUIRE(rows.size() == 12);
  // Twenty reads in a chain each take 10 ns longer.
  CHECK(time_of(rows[5]) - time_of(rows[4]) == 200);
  CHECK(rows[5].at("memories.l2.read_bytes") == "1280");
  const Outcome alone =
      run_program({"run", "generic", "chase.json", "--param", "count=20", "--set",
                   "l2.latency=20cycles", "--set", "cores.count=2", "--json", "-"});
  CHECK(read_whole(scratch_folder() / "out" / rows[5].at("result")) == alone.out);
}

TEST_CASE("sweep: speed-up is over the baseline with all else equal, and the front is unbeaten") {
  write_study(twelve_points);
  const Outcome outcome = sweep("out", {"--baseline", "params.count=40", "--objective", "time_ns",
                                        "--objective", "params.count=max"});
  for (const CsvRow& row : rows_in("out")) {
    CHECK(std::stod(row.at("speedup")) ==
          Approx(40 / std::stod(row.at("params.count"))).epsilon(0.03));
    CHECK((row.at("pareto") == "true") == (row.at("l2.latency") == "10 cycles"));
  }
  CHECK_THAT(outcome.out, Contains("best points, by lowest time_ns") &&
                              Contains("Pareto front of lowest time_ns and highest params.count"));
  CHECK_THAT(sweep("out", {"--objective", "time_n"}).err, Contains("did you mean 'time_ns'"));
}

TEST_CASE("sweep: a point that breaks a budget is marked, and is in no ranking or front") {
  // A read is 64 B, so only the points with 20 and 40 of them read 1 KiB.
  write_study(std::string(twelve_points) +
              R"(, "objectives": {"time_ns": "min", "params.count": "max"},
    "budgets": [{"metric": "requesters.core0.accesses.read_bytes", "min": "1 KiB"}])");
  const Outcome outcome = sweep("out");
  CHECK(outcome.status == 0);
  for (const CsvRow& row : rows_in("out")) {
    const bool keeps_it = row.at("params.count") != "10";
    CHECK((row.at("within_budget") == "true") == keeps_it);
    CHECK(row.at("broken_budgets").empty() == keeps_it);
    CHECK((row.at("pareto") == "true") == (keeps_it && row.at("l2.latency") == "10 cycles"));
  }
  CHECK_THAT(outcome.out, Contains("12 points, 4 outside the budgets") && !Contains("\n10 ") &&
                              Contains("read_bytes is 640, under its budget of 1024"));
  write_study(std::string(twelve_points) + R"(, "budgets": [{"metric": "time_ns", "max": 1}])");
  CHECK_THAT(sweep("out").out, Contains("no point keeps its budgets"));
  write_study(std::string(twelve_points) + R"(, "budgets": [{"metric": "tim_ns", "max": 1}])");
  CHECK(sweep("out").status == 2);
}

TEST_CASE("sweep: with three objectives, the front is that of all three") {
  // The slower L2 loses in time, but wins in the third objective.
  write_study(
      R"("workloads": ["chase.json"], "sweep": {"l2.size": ["1 MiB", "2 MiB"], "l2.latency": ["10 cycles", "20 cycles"]},
    "objectives": {"time_ns": "min", "l2.size": "min", "l2.latency": "max"})");
  CHECK_THAT(sweep("out").out,
             Contains("front of lowest time_ns and lowest l2.size and highest l2.latency"));
  for (const CsvRow& row : rows_in("out"))
    CHECK((row.at("pareto") == "true") == (row.at("l2.size") == "1 MiB"));
}

TEST_CASE("sweep: each swept quantity has a column of numbers") {
  write_study(R"("workloads": ["chase.json"], "together": {"l2.size": ["2 MiB", "128MiB"],
    "l2.latency": ["10 cycles", "2.5 ns"], "cores.clock": ["1 GHz", "800 MHz"],
    "host.bandwidth": ["500 MB/s", "2 TB/s"], "l2.banks": [4, 8]})");
  REQUIRE(sweep("out").status == 0);
  CHECK_THAT(table_in("out"), Contains(",result,l2.size_bytes,l2.latency_ns,l2.latency_cycles,"
                                       "cores.clock_hz,host.bandwidth_gb_s\n") &&
                                  Contains(",2097152,,10,1000000000,0.5\n") &&
                                  Contains(",134217728,2.5,,800000000,2000\n"));
}

TEST_CASE("sweep: a language model's points, and their comparison, give its tokens a second") {
  write_scratch("model.json", tiny("llama"));
  write_study(R"("workloads": ["model.json"], "set": {"params.context": 8},
    "sweep": {"params.batch": [1, 2]})");
  CHECK_THAT(sweep("out").out, Contains("model.tokens_per_s"));
  const std::vector<CsvRow> rows = rows_in("out");
  CHECK(std::stod(rows[1].at("model.tokens_per_s")) == Approx(2e9 / time_of(rows[1])));
  CHECK_THAT(
      run_program({"compare", "out/" + rows[0].at("result"), "out/" + rows[1].at("result")}).out,
      Contains("\nmodel.tokens_per_s ") && Contains(" uJ "));
}

TEST_CASE("sweep: an unknown objective gets the nearest names") {
  write_study(twelve_points);
  const auto [typed, offered] = GENERATE(table<std::string, std::string>({
      {"energy", "The nearest are: energy_pj, "},
      {"power", "The nearest are: average_power_w, "},
      {"dram.bandwith", "The nearest are: memories.dram.bandwidth_gb_s, "},
  }));
  const Outcome outcome = sweep("out", {"--objective", typed});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains(offered));
  CHECK(outcome.err.size() < 400);
}

TEST_CASE("sweep: any value of a result can be a column") {
  write_study(R"("workloads": ["load.json"], "sweep": {"cores.overrides.0,2.clock": ["2 GHz"]},
    "metrics": ["ops.load.bytes", "config.l2.size", "memories.dram.channels[*].wanted_bytes", "requesters.*.dma.descriptors"])");
  REQUIRE(sweep("out").status == 0);
  const CsvRow row = rows_in("out").at(0);
  CHECK(row.at("cores.overrides.0,2.clock") == "2 GHz");
  CHECK(row.at("ops.load.bytes") == "4096");
  CHECK(row.at("config.l2.size") == "16 MiB");
  CHECK(row.at("memories.dram.channels[7].wanted_bytes") == "512");
  CHECK(row.at("requesters.system0.dma.descriptors") == "1");
}

TEST_CASE("sweep: one bad point stops the study before anything is written") {
  write_study(R"("workloads": ["load.json"], "sweep": {"dram.channels": [1, 2, 0]})");
  CHECK(sweep("out").status == 2);
  CHECK_FALSE(fs::exists(scratch_folder() / "out"));
}

TEST_CASE("sweep: a workload that does not fit fails only its point") {
  write_study(
      R"("workloads": ["load.json"], "set": {"params.bytes": 100000}, "sweep": {"l2.size": ["64 KiB", "1 MiB"]})");
  CHECK(sweep("out").status == 1);
  const std::vector<CsvRow> rows = rows_in("out");
  CHECK((rows.at(0).at("status") == "failed" && rows[0].at("time_ns").empty()));
  CHECK_THAT(rows[0].at("reason"), Contains("tensors.b") && Contains("l2"));
  CHECK(rows.at(1).at("status") == "ok");
}

TEST_CASE("sweep: a point that passes its time limit is recorded, and the rest go on") {
  write_study(one_endless_point);
  CHECK(sweep("out", {"--timeout", "1s", "--jobs", "1"}).status == 1);
  const std::vector<CsvRow> rows = rows_in("out");
  CHECK(rows.at(1).at("reason") == "it passed the time limit of 1 s");
  CHECK(rows.at(2).at("status") == "ok");
}

TEST_CASE("sweep: a point whose process dies is recorded, and the rest go on") {
  write_study(one_endless_point);
  CHECK(run_script("ulimit -c 0; ulimit -S -t 1; \"$millrace\" sweep study.json --out out -j 1") ==
        1);
  const std::vector<CsvRow> rows = rows_in("out");
  CHECK(rows.at(1).at("reason") == "its process ended: CPU time limit exceeded");
  CHECK(rows.at(2).at("status") == "ok");
}

TEST_CASE("sweep: the table is the same for any --jobs and from shards") {
  write_study(twelve_points);
  sweep("one", {"--jobs", "1"});
  sweep("five", {"--jobs", "5"});
  CHECK(table_in("five") == table_in("one"));

  CHECK(sweep("shards", {"--shard", "2/3"}).status == 0);
  CHECK(rows_in("shards").size() == 4);
  run_script(
      "for i in 0 1; do \"$millrace\" sweep study.json --out shards --shard $i/3 & done; wait");
  CHECK(table_in("shards") == table_in("one"));
  for (const char* bad : {"4/3", "1/0", "1", "-1/2", "a/b"})
    CHECK(sweep("no", {"--shard", bad}).status == 2);
}

// Sends a signal to a sweep into `out` once so many points have ended. False if any of its
// processes outlives that, and so keeps the pipe open.
bool stop_sweep(const std::string& signal, int ended) {
  return run_script("signal=" + signal + " ended=" + std::to_string(ended) + R"sh(
    mkfifo pipe
    env --default-signal=INT "$millrace" sweep study.json --jobs 2 --out out >pipe 2>&1 &
    study=$!
    timeout 60 cat pipe >log &
    until (($(ls out/records/*.json 2>/dev/null | wc -l) >= ended)); do sleep 0.01; done
    kill -$signal $study
    wait $!)sh") == 0;
}

TEST_CASE("sweep: Ctrl-C keeps the finished points and ends the others") {
  write_study(one_endless_point);
  CHECK(stop_sweep("INT", 2));
  CHECK_THAT(read_whole(scratch_folder() / "log"), Contains("interrupted"));
  CHECK_THAT(sweep("out", {"--timeout", "10ms"}).err, Contains("1 to simulate, 2 reused"));
}

TEST_CASE("sweep: the table is the same after kill -9") {
  write_study(R"("workloads": ["chase.json"], "sweep": {"params.count": {"from": 1, "to": 100}})");
  CHECK(stop_sweep("KILL", 10));
  CHECK_THAT(sweep("out").err, !Contains(" 0 reused"));
  sweep("whole");
  CHECK(table_in("out") == table_in("whole"));
}

TEST_CASE("sweep: when it cannot write it stops, and then resumes") {
  write_study(twelve_points);
  sweep("whole");
  sweep("out", {"--shard", "1/2"});
  CHECK(run_script("ulimit -f 4; \"$millrace\" sweep study.json --out out 2>log") == 2);
  CHECK_THAT(read_whole(scratch_folder() / "log"), Contains("cannot write") && Contains("resumes"));
  CHECK(std::distance(fs::directory_iterator(scratch_folder() / "out/points"), {}) == 6);
  CHECK_THAT(sweep("out").err, Contains("6 to simulate, 6 reused"));
  CHECK(table_in("out") == table_in("whole"));
}

TEST_CASE("sweep: exact and default points do not stand in for each other") {
  write_study(R"("workloads": ["chase.json"], "metrics": ["config.simulation.exact"])");
  sweep("out");
  CHECK_THAT(sweep("out", {"--exact"}).err, Contains("1 to simulate, 0 reused"));
  CHECK(rows_in("out").at(0).at("config.simulation.exact") == "true");
  CHECK_THAT(sweep("out").err, Contains("0 to simulate, 1 reused"));
  CHECK(rows_in("out").at(0).at("config.simulation.exact") == "false");
}

TEST_CASE("sweep: a result is reused only while all that made it is unchanged") {
  const auto write_gather = [](const std::string& width) {
    write_scratch("a/gather.jsonl", R"({"tensors": {"table": {"shape": [64, )" + width +
                                        R"(], "dtype": "i8"}}}
      {"tensors": {"ids": {"shape": [2], "dtype": "i32", "values": {"file": "ids.txt"}}}}
      {"tensors": {"rows": {"shape": [2, )" +
                                        width + R"(], "dtype": "i8", "in": "l2"}}}
      {"op": "gather", "table": "table", "indices": "ids", "to": "rows"})");
  };
  const auto simulates = [](const std::string& study = "a/study.json") {
    const Outcome outcome = run_program({"sweep", study, "--out", "out"});
    REQUIRE(outcome.status == 0);
    return outcome.err.find("1 to simulate") != std::string::npos;
  };
  write_gather("64");
  write_scratch("a/ids.txt", "1 2");
  write_scratch("a/base.json", R"({"extends": "generic"})");
  write_scratch("a/soc.json", R"({"extends": "base.json"})");
  write_scratch("a/study.json", R"({"config": "soc.json", "workloads": ["gather.jsonl"]})");
  REQUIRE(simulates());
  write_gather("64");
  REQUIRE_FALSE(simulates());

  write_gather("32");
  CHECK(simulates());
  write_scratch("a/ids.txt", "1 3");
  CHECK(simulates());
  write_scratch("a/base.json", R"({"extends": "generic", "l2": {"banks": 4}})");
  CHECK(simulates());
  fs::resize_file(scratch_folder() / "out" / rows_in("out").at(0).at("result"), 100);
  CHECK(simulates());
  // The copy names another ids.txt, while the first is as it was.
  fs::copy(scratch_folder() / "a", scratch_folder() / "b");
  write_scratch("b/ids.txt", "5 6");
  CHECK(simulates("b/study.json"));

  REQUIRE_FALSE(simulates("b/study.json"));
  CHECK(run_script(R"(cp "$millrace" other && echo >>other &&
                      ./other sweep b/study.json --out out 2>&1 | grep -q '1 to simulate')") == 0);
}

TEST_CASE("sweep: --slurm says so where there is no Slurm") {
  write_study(twelve_points);
  CHECK(run_script("PATH=/nowhere \"$millrace\" sweep study.json --out out --slurm 2>log") == 2);
  CHECK_THAT(read_whole(scratch_folder() / "log"), Contains("there is no scontrol on the PATH"));
}

}  // namespace
}  // namespace millrace::test
