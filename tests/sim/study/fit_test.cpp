#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/machine/config.hpp"
#include "sim/result/study/setting.hpp"
#include "sim/study/fit/sensitivity.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Amounts = std::vector<double>;

VariedKey generic_key(const std::string& text) {
  return {text, [](const std::string& setting) { load_config("generic", {setting}); }};
}

// Stands for a simulator whose rows are a formula of the keys.
struct FormulaFit {
  std::vector<VariedKey> keys;
  std::function<Amounts(const Amounts&)> formula;
  Amounts truth;

  Amounts amounts(const Positions& trial) const {
    Amounts values;
    for (std::size_t key = 0; key < keys.size(); ++key)
      values.push_back(*amount_of(keys[key].value_at(trial[key])));
    return values;
  }

  FitRunner runner() const {
    return [this](const std::vector<Positions>& trials) {
      std::vector<std::optional<Residuals>> all;
      const Amounts measured = formula(truth);
      for (const Positions& trial : trials) {
        Residuals residuals = formula(amounts(trial));
        for (std::size_t i = 0; i < residuals.size(); ++i)
          residuals[i] = std::log(residuals[i] / measured[i]);
        all.push_back(residuals.empty() ? std::nullopt : std::optional(residuals));
      }
      return all;
    };
  }

  Positions best() const {
    return search_best_trial(keys, Positions(keys.size(), 1), runner(), 200).best;
  }
};

TEST_CASE("fit: a key gets only values that it takes, in the unit of its range") {
  CHECK(generic_key("host.launch=0:3us").value_at(0.5) == "1.5 us");
  CHECK(generic_key("cores.clock=500:2000MHz").value_at(0.5) == "1000 MHz");
  CHECK(generic_key("dma.startup=0:7cycles").value_at(0.4) == "3 cycles");
  CHECK(generic_key("dma.outstanding=1:10").value_at(0.5) == "3");
  CHECK(generic_key("pcie.lanes=1:16").value_at(0.65) == "8");
  CHECK(generic_key("pcie.max_payload=128B:4KiB").value_at(0.45) == "512 B");
  CHECK(generic_key("energy.vector_pj=1:2").value_at(0.5) == "1.414");
  CHECK_THROWS_WITH(generic_key("host.launch=1us"), Contains("KEY=LOW:HIGH"));
  CHECK_THROWS_WITH(generic_key("host.launch=2us:1us"), Contains("LOW < HIGH"));
  CHECK_THROWS_WITH(generic_key("host.launch=1cycles:1us"), Contains("of one kind"));
  CHECK_THROWS_WITH(generic_key("host.lunch=1us:2us"), Contains("did you mean 'launch'"));
}

TEST_CASE("fit: it gets off a flat stretch, past trials that fail, to a whole number") {
  const FormulaFit fit{{generic_key("dma.outstanding=1:64"), generic_key("energy.vector_pj=1:100")},
                       [](const Amounts& x) {
                         if (x[1] < 3) return Amounts();
                         return Amounts{x[1] + 100 / std::min(x[0], 12.0),
                                        x[1] + 10 / std::min(x[0], 12.0)};
                       },
                       {5, 7.3}};
  const Amounts found = fit.amounts(fit.best());
  CHECK(found[0] == 5);
  CHECK(found[1] == Approx(7.3).epsilon(0.005));
}

TEST_CASE("fit: it finds a valley that lies beyond values which cannot be simulated") {
  const FormulaFit fit{{generic_key("energy.vector_pj=8:256")},
                       [](const Amounts& x) {
                         if (x[0] > 33 && x[0] < 256) return Amounts();
                         return Amounts{std::pow(std::min(x[0], 27.0), 3)};
                       },
                       {24}};
  CHECK(fit.amounts(fit.best())[0] == Approx(24).epsilon(0.005));
}

TEST_CASE("fit: it names the keys that the rows do not determine") {
  FormulaFit fit{{},
                 [](const Amounts& x) {
                   return Amounts{x[0], x[1] + x[2], x[1] + x[2] + x[0], std::min(x[4], 20.0),
                                  x[5]};
                 },
                 {5, 10, 10, 1, 20, 200}};
  for (const char* type : {"i2", "i4", "i8", "i16", "i32", "i64"})
    fit.keys.push_back(generic_key(std::string("energy.mac_pj.") + type + "=1:100"));
  Positions trial;
  for (std::size_t key = 0; key < fit.keys.size(); ++key)
    trial.push_back(fit.keys[key].position_near(std::to_string(fit.truth[key])));
  fit.truth.back() = 101;
  const std::vector<KeyFinding> found = judge_keys(fit.keys, trial, fit.runner());
  CHECK(found[0].finding == Finding::determined);
  CHECK(found[1].finding == Finding::in_combination);
  CHECK(found[1].partners == std::vector<std::string>{"energy.mac_pj.i8"});
  CHECK(found[3].finding == Finding::no_effect);
  CHECK(found[4].finding == Finding::at_least);
  CHECK(found[5].finding == Finding::at_range_end);
}

TEST_CASE("fit: the only row that shows a key is not left out") {
  const FormulaFit fit{{generic_key("dma.outstanding=1:64"), generic_key("energy.vector_pj=1:100")},
                       [](const Amounts& x) { return Amounts{x[0], x[0], x[0], x[1], x[0], x[0]}; },
                       {1, 1}};
  CHECK(spare_rows(fit.keys, {0.5, 0.5}, {0, 1, 2, 3, 4, 4}, fit.runner()) ==
        std::vector{false, false, false, false, true, true});
}

TEST_CASE("fit: it recovers three changed keys of generic from its bench figures") {
  REQUIRE(run_script("$millrace bench generic idle-latency/l2 idle-latency/dram "
                     "transfer-size/l2/{1,4,16}KiB --set l2.latency=37cycles "
                     "--set dma.startup=260cycles --set dram.controller.latency=83ns "
                     "--out board >/dev/null") == 0);
  const Outcome outcome =
      run_program({"fit", "board/bench.csv", "--config", "generic", "--vary",
                   "l2.latency=2:100cycles", "--vary", "dma.startup=10:1000cycles", "--vary",
                   "dram.controller.latency=0:200ns", "-o", "board/fitted.json", "--json", "-"});
  INFO(outcome.err << outcome.out);
  REQUIRE(outcome.status == 0);
  const nlohmann::json found = nlohmann::json::parse(outcome.out);
  CHECK(found["not_fitted"]["count"] == 2);
  CHECK(found["not_fitted"]["mean_error"].get<double>() < 0.02);
  for (const nlohmann::json& key : found["keys"]) CHECK(key["finding"] == "determined");
  const Json config = *load_config(scratch_folder() / "board/fitted.json").resolved;
  const auto amount = [](const Json& value) { return *amount_of(value.get<std::string>()); };
  CHECK(amount(config["l2"]["latency"]) == Approx(37).epsilon(0.05));
  CHECK(amount(config["dma"]["startup"]) == Approx(260).epsilon(0.05));
  CHECK(amount(config["dram"]["controller"]["latency"]) == Approx(83'000).epsilon(0.05));
}

TEST_CASE(
    "fit: its config holds from any folder, is the same with any --jobs, and replaces no input") {
  write_study(R"("workloads": [])");
  write_scratch("mine.json", R"({"extends": "generic", "cores": {"count": 3}})");
  write_scratch("times.csv", "count,time_ns\n10,600\n20,1200\n");
  write_scratch("board.json", R"({"config": "mine.json",
    "rows": [{"table": "times.csv", "workload": "chase.json"}]})");
  const std::string fit =
      "$millrace fit board.json --vary l2.latency=1:100ns --set dram.channels=2 ";
  REQUIRE(run_script("mkdir out && " + fit + "-j 1 -o out/a.json >a && " + fit +
                     "-j 4 -o out/b.json >b && cmp a b && cmp out/a.json out/b.json") == 0);
  const Config config = load_config(scratch_folder() / "out/a.json");
  CHECK(config.cores.size() == 3);
  CHECK((*config.resolved)["dram"]["channels"] == 2);
  const Outcome checked =
      run_program({"validate", "board.json", "--config", "out/a.json", "--json", "-"});
  CHECK(nlohmann::json::parse(checked.out)["mean_error"].get<double>() < 0.01);

  for (const char* input : {"board.json", "mine.json", "times.csv", "chase.json"}) {
    const std::string before = read_whole(scratch_folder() / input);
    CHECK(run_script(fit + "2>/dev/null -o " + input) == 2);
    CHECK(read_whole(scratch_folder() / input) == before);
  }
}

TEST_CASE("fit: it warns if it ends worse than it began") {
  write_study(R"("workloads": [])");
  // A read of L2 takes 19 ns besides the latency, so these times are those of 10 and 40 ns.
  write_scratch("times.csv", "name,count,time_ns\nshort,10,290\nlong,20,1180\n");
  const auto warning_with = [](const char* range, const char* held_out) {
    const Outcome outcome = run_program(
        {"fit", "times.csv", "--config=generic", "--workload=chase.json", "--set=l2.latency=10ns",
         "--vary", range, "--hold-out", held_out, "--trials=6", "-o", "fitted.json"});
    CHECK(outcome.status == 0);
    return outcome.err;
  };
  CHECK_THAT(
      warning_with("l2.latency=100:200ns", "long"),
      Contains("worse than the config was: the fitted rows' mean error rose from 0.0% to ") &&
          Contains("l2.latency was 10 ns, outside its range"));
  CHECK_THAT(warning_with("l2.latency=10:40ns", "short"), Contains("rows that were left out"));
  CHECK(warning_with("l2.latency=10:40ns", "long").empty());
}

}  // namespace
}  // namespace millrace::test
