#include "sim/study/sweep/points.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include "sim/io/files/catalog.hpp"
#include "sim/study/sweep/job.hpp"
#include "sim/study/sweep/study_progress.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Texts = std::vector<std::string>;

Study study_with(const std::string& members) {
  return load_study(write_study(R"("workloads": ["load.json"], )" + members));
}

// Returns the swept values of each point.
Texts values_in(const std::string& members) {
  Texts rows;
  for (const StudyPoint& point : points_of(study_with(members))) {
    std::string& row = rows.emplace_back();
    for (std::size_t i = 1; i < point.shown.size(); ++i)
      row += (i == 1 ? "" : "|") + point.shown[i].value;
  }
  return rows;
}

JobList jobs_of(const Study& study) {
  return checked_jobs(study, points_of(study), std::cerr);
}

TEST_CASE("study: lists multiply, and the last moves fastest") {
  CHECK(values_in(R"("sweep": {"a": [" 4\u00a0MiB"]})") == Texts{"4 MiB"});
  CHECK(values_in(R"("sweep": {"a": [1, 2], "b": ["x", null, [3]]})") ==
        Texts{"1|x", "1|null", "1|[3]", "2|x", "2|null", "2|[3]"});
}

TEST_CASE("study: ranges add or multiply, with units") {
  const auto range = [](const std::string& text) {
    return values_in(R"("sweep": {"a": )" + text + "}");
  };
  CHECK(range(R"({"from": 1, "to": 3})") == Texts{"1", "2", "3"});
  CHECK(range(R"({"from": 0.1, "to": 0.3, "step": 0.1})") == Texts{"0.1", "0.2", "0.3"});
  CHECK(range(R"({"from": 1, "to": 1000, "times": 10})") == Texts{"1", "10", "100", "1000"});
  CHECK(range(R"({"from": "512KiB", "to": "3 MiB", "times": 2})") ==
        Texts{"512 KiB", "1 MiB", "2 MiB"});
  CHECK(range(R"({"from": "1 GHz", "to": "2 GHz", "step": "500 MHz"})") ==
        Texts{"1 GHz", "1500 MHz", "2 GHz"});
}

TEST_CASE("study: keys move together, variants have names, and points can be left out") {
  CHECK(values_in(R"("together": [{"a": [1, 2], "b": {"from": 8, "to": 9}}],
                     "variants": {"plain": {}, "big": {"c": 1}},
                     "exclude": [{"variant": "big", "a": 1}])") ==
        Texts{"plain|1|8", "plain|2|9", "big|2|9"});
}

TEST_CASE("study: a sample of a vast space is distinct, seeded and grows by adding") {
  const auto sample = [](int count, int seed) {
    std::string members = R"("sweep": {)";
    for (const char* key : {"a", "b", "c", "d", "e", "f", "g"}) {
      members += std::string("\"") + key + R"(": {"from": 1, "to": 1000},)";
    }
    members.back() = '}';
    const Texts rows = values_in(members + R"(, "sample": {"count": )" + std::to_string(count) +
                                 R"(, "seed": )" + std::to_string(seed) + "}");
    return std::set(rows.begin(), rows.end());
  };
  CHECK(sample(50, 1).size() == 50);
  CHECK(sample(50, 1) != sample(50, 2));
  CHECK(std::ranges::includes(sample(60, 1), sample(50, 1)));
  CHECK(values_in(R"("sweep": {"a": [1, 2, 3]}, "sample": {"count": 9})") == Texts{"1", "2", "3"});
}

TEST_CASE("study: a sample brings the baselines of its points") {
  const auto points =
      points_of(study_with(R"("sweep": {"a": {"from": 1, "to": 1000}, "b": {"from": 1, "to": 1000}},
                                              "sample": {"count": 5}, "baseline": {"a": 7})"));
  CHECK(points.size() == 10);
  for (const StudyPoint& point : points) {
    CHECK(to_text(points.at(point.baseline.value()).shown) ==
          "workload=load.json, a=7, b=" + point.shown[2].value);
  }
}

TEST_CASE("study: points that come to the same machine share a simulation") {
  const JobList list = jobs_of(study_with(
      R"("variants": {"preset": {}, "same": {"l2.size": "16384 KiB"}, "other": {"l2.size": "1 MiB"}})"));
  CHECK(list.job_of_point == std::vector<std::size_t>{0, 0, 1});
}

TEST_CASE("study: what is wrong is named") {
  const auto [members, message] = GENERATE(table<std::string, std::string>({
      {R"("swep": {})", "did you mean 'sweep'"},
      {R"("version": 2)", "needs a newer millrace"},
      {R"("sweep": {"l2.sise": ["1 MiB"]})", "study.json: l2.sise: unknown key 'sise'"},
      {R"("sweep": {"l2.size": ["1 MiB", "2 ns"]})",
       "at the point workload=load.json, l2.size=2 ns"},
      {R"("sweep": {"cores.count": [1, 0]})", "cores.count: got 0"},
      {R"("sweep": {"params.byte": [1]})", "did you mean 'bytes'"},
      {R"("sweep": {"l2.size": []})", "at least one value"},
      {R"("sweep": {"l2.size": "1 MiB"})", "a list, or a range"},
      {R"("sweep": {"l2.size": ["1 MiB", "1024KiB"]})", "comes twice"},
      {R"("sweep": {"a": {"from": 1, "to": 2, "step": 0}})", "more than 0"},
      {R"("sweep": {"a": {"from": 0, "to": 2, "times": 2}})", "more than 0"},
      {R"("sweep": {"a": {"from": 2, "to": 1}})", "no less than 'from'"},
      {R"("sweep": {"a": {"from": "1 KiB", "to": "2 ns", "times": 2}})", "a quantity like 'from'"},
      {R"("sweep": {"a": {"from": 1, "to": 1e18}})", "at most 100000 values"},
      {R"("sweep": {"a": {"from": 1, "to": 999}, "b": {"from": 1, "to": 999}})", "998001 points"},
      {R"("together": [{"a": [1, 2], "b": [1]}])", "as many as the first, 2"},
      {R"("variants": {"v": {"a": 1}}, "sweep": {"a": [1]})", "'a' is varied in two places"},
      {R"("sweep": {"a": [1]}, "baseline": {"a": 2})", "unknown value 'a=2'"},
      {R"("sweep": {"a": [1]}, "exclude": [{"b": 2}])", "unknown swept key 'b'"},
      {R"("sweep": {"a": [1]}, "exclude": [{"a": 1}])", "leaves no point"},
      {R"("variants": {"v": {"l2": null}}, "sweep": {"l2.banks": [4]})", "in two places"},
      {R"("variants": {"v": {"l2": {"banks": 8}}}, "sweep": {"l2.banks": [4]})", "in two places"},
      {R"("timeout": 5)", "such as 600 s"},
      {R"("tolerance": 0.01)", "a share such as 1%"},
      {R"("budgets": [{"metric": "time_ns", "max": "4 KiB"}])", "a unit that suits time_ns"},
      {R"("budgets": [{"metric": "time_ns"}])", "give 'min', 'max' or both"},
  }));
  CHECK_THROWS_WITH(jobs_of(study_with(members)), Contains(message));
}

TEST_CASE("study: every point of every shipped study is valid") {
  CHECK_FALSE(study_catalog.names().empty());
  for (const std::string& name : study_catalog.names()) {
    INFO(name);
    CHECK(jobs_of(load_study(name)).jobs.size() > 1);
  }
}

TEST_CASE("timing baseline: every preset has a study in tests/timing") {
  std::set<std::string> guarded;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/timing"))) {
    if (entry.path().extension() != ".json") continue;
    for (const StudyPoint& point : points_of(load_study(entry.path()))) {
      guarded.insert(find_setting(point.applied, "config")->value);
    }
  }
  for (const std::string& preset : config_catalog.names()) {
    INFO("Add tests/timing/" << preset << ".json, and run scripts/update-timing");
    CHECK(guarded.contains(config_catalog.resolve(preset, preset)));
  }
}

TEST_CASE("study: the time left follows from the pace so far") {
  CHECK(progress_text(250, 3, 1000, std::chrono::seconds(30)) ==
        "250 of 1,000 points, 3 failed, 1 min 30 s left");
  CHECK(progress_text(0, 0, 1, std::chrono::seconds(30)) == "0 of 1 point");
}

}  // namespace
}  // namespace millrace::test
