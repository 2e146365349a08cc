#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/runtime/commands/access_pattern.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Draws = std::vector<std::uint64_t>;

// For each operation that has any, the rows that it gathers or the addresses that it accesses.
std::vector<Draws> draws_of(const Experiment& experiment) {
  std::vector<Draws> all;
  const Compiled compiled(experiment);
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::part) all.emplace_back();
    if (task.action.is_access()) {
      const AccessJob job = access_job_of(task);
      while (const auto access = job.next()) all.back().push_back(access->range.begin.value());
    } else if (task.action.is(ops::gather) && task.role != Task::Role::open) {
      for (std::uint64_t i = 0; i < task.action.inputs[1].elements(); ++i)
        all.back().push_back(task.indices.row_of(task.indices.stored(i)));
    }
  }
  std::erase(all, Draws{});
  return all;
}

std::size_t distinct(const std::vector<Draws>& all) {
  return std::set(all.begin(), all.end()).size();
}

// 512 look-ups among a million rows of 256 B.
std::string look_ups(const std::string& values, const std::string& more = "") {
  return trace(tensor("table", "1000000, 256", "dram") +
                   tensor("ids", "512", "dram", "i32", R"("values": )" + values) +
                   tensor("rows", "512, 256", "dram"),
               R"({"op": "gather", "table": "table", "indices": "ids", "to": "rows")" + more + "}");
}

TEST_CASE("draws: each iteration has its own, and the first has those of a single run") {
  const std::string values = GENERATE(R"({"uniform": true})", R"({"zipf": 0.8, "seed": 3})");
  const std::string instances = GENERATE("compile.instances=1", "compile.instances=2");
  const std::string text = look_ups(values, GENERATE("", R"(, "pool": 1)"));
  const std::vector<Draws> all = draws_of({text, {instances}, {"iterations=4"}});
  CHECK(distinct(all) == 4);
  CHECK(all.at(0) == draws_of({text}).at(0));
  CHECK(all == draws_of({text, {}, {"iterations=4"}}));
}

TEST_CASE("draws: a model gets other tokens in each iteration") {
  const std::vector<Draws> all = draws_of({"llama-3.2-1b", {}, {"layers=1", "iterations=2"}});
  CHECK(all.size() == 2);
  CHECK(distinct(all) == 2);
}

TEST_CASE("draws: the same rows are popular in every iteration, and listed values stay") {
  for (const Draws& rows : draws_of({look_ups(R"({"zipf": 2})"), {}, {"iterations=3"}})) {
    // The most popular row has 6 / pi^2 of the weight, and the next a quarter of that. It lies
    // 618,037 rows on, which is the first step from 618,034 that is coprime to a million.
    CHECK(static_cast<double>(std::ranges::count(rows, 0)) == Approx(311).margin(45));
    CHECK(static_cast<double>(std::ranges::count(rows, 618'037)) == Approx(78).margin(35));
  }
  const std::string listed = fmt::format("[{}]", fmt::join(Draws(512, 7), ","));
  CHECK(draws_of({look_ups(listed), {}, {"iterations=2"}}) == std::vector(2, Draws(512, 7)));
}

TEST_CASE("draws: tensors of a repeat differ unless they share a seed, and one tensor does not") {
  const auto rounds = [](const std::string& seed) {
    return draws_of({trace(tensor("table", "1000, 16", "dram") + tensor("rows", "64, 16", "l2"),
                           R"({"op": "repeat", "count": 3, "index": "i", "ops": [
        {"tensors": {"ids$i": {"shape": [64], "dtype": "i32", "values": {"zipf": 1)" +
                               seed + R"(}}}},
        {"op": "repeat", "count": 2, "ops": [
          {"op": "gather", "table": "table", "indices": "ids$i", "to": "rows"}]}]})")});
  };
  CHECK(rounds("").size() == 6);
  CHECK(distinct(rounds("")) == 3);
  CHECK(rounds("").at(0) == rounds(R"(, "seed": 0)").at(0));
  CHECK(distinct(rounds(R"(, "seed": 5)")) == 1);
}

TEST_CASE("draws: a core's random accesses are fresh, and a whole chase keeps its chain") {
  const auto kinds = [](const std::string& fields) {
    const std::string read = R"({"op": "read", "tensor": "x", )" + fields + "}";
    return distinct(draws_of({trace(tensor("x", "65536", "dram"),
                                    R"({"op": "repeat", "count": 2, "ops": [)" + read + "]}"),
                              {},
                              {"iterations=3"}}));
  };
  CHECK(kinds(R"("pattern": "random")") == 6);
  CHECK(kinds(R"("pattern": "random", "seed": 1)") == 3);
  CHECK(kinds(R"("pattern": "dependent", "count": 100)") == 6);
  CHECK(kinds(R"("pattern": "dependent")") == 1);
}

TEST_CASE("draws: a cache gains nothing from iterations over a table that dwarfs it") {
  const Result result = run_one({.workload = look_ups(R"({"uniform": true})"),
                                 .settings = {"l2.mode=cache"},
                                 .params = {"iterations=8"},
                                 .verify = true});
  // Of 4,096 draws among a million rows, about 4,096^2 / 2,000,000 = 8 repeat an earlier one.
  CHECK(memory(result, "dram").traffic.reads.bytes.real() == Approx(4096 * 256).epsilon(0.01));
  CHECK(*result.verified == 256_B * 4096);
}

}  // namespace
}  // namespace millrace::test
