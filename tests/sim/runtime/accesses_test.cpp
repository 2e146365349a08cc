#include <set>

#include "sim/runtime/commands/access_pattern.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Offsets = std::vector<std::uint64_t>;

std::string reads_of(const std::string& in, const std::string& fields,
                     const std::string& size = "65536") {
  return trace(tensor("t", size, in), R"({"op": "read", "tensor": "t", )" + fields + "}");
}

Offsets offsets_of(const std::string& fields, const std::string& size) {
  const Compiled compiled({reads_of("dram", fields, size)});
  const Task& task = compiled.tasks.at(0);
  const AccessJob job = access_job_of(task);
  Offsets offsets;
  while (const std::optional<Access> access = job.next()) {
    offsets.push_back((access->range.begin - task.action.inputs[0].span().begin).count());
  }
  return offsets;
}

TEST_CASE("accesses: each pattern visits the places it should") {
  CHECK(offsets_of(R"("size": 64)", "200") == Offsets{0, 64, 128});
  CHECK(offsets_of(R"("size": "8 B", "stride": 96, "count": 5)", "200") ==
        Offsets{0, 96, 192, 0, 96});

  const Offsets lap = offsets_of(R"("pattern": "dependent")", "64000");
  CHECK(lap.size() == 1000);
  CHECK(std::set(lap.begin(), lap.end()).size() == 1000);
  CHECK(*std::set(lap.begin(), lap.end()).rbegin() == 999UL * 64);
  CHECK(lap != offsets_of(R"("pattern": "dependent", "seed": 1)", "64000"));

  // 1,000 draws from 1,000 places hit about 1 - 1/e of them.
  const Offsets draws = offsets_of(R"("pattern": "random")", "64000");
  CHECK(static_cast<double>(std::set(draws.begin(), draws.end()).size()) == Approx(632).margin(40));
}

TEST_CASE("accesses: a chase pays the whole latency at each step and a stream pays it once") {
  const std::string chase = R"("pattern": "dependent", "count": 100)";
  const std::vector<Result> results = run_all({
      {reads_of("l1:2", chase)},
      {reads_of("l2", chase)},
      {reads_of("l1:0", R"("count": 100)")},
      {reads_of("l2", R"("count": 100, "in_flight": 4)")},
      {reads_of("l2", R"("count": 100, "rate": "1 GB/s")")},
  });
  const Time l1 = 1_ns + 2_ns;
  const Time l2 = (1_ns + 8_ns) + (1_ns + 10_ns) + (1_ns + 8_ns);
  CHECK(results[0].time == l1 * 100);
  CHECK(requester(results[0], "core2.accesses").traffic.reads.bytes == 6400_B);
  CHECK(results[1].time == l2 * 100);
  CHECK(results[1].ops.at(0).accesses->reads.latency.max() == l2);
  CHECK(results[2].time == 99_ns + l1);
  CHECK(results[3].time == l2 * 25 + 3_ns);
  CHECK(results[4].time == 64_ns * 99 + l2);
}

TEST_CASE("accesses: 50 ns more of DRAM latency make each dependent step 50 ns longer") {
  const std::string chase =
      reads_of("dram", R"("pattern": "dependent", "count": 200)", "268435456");
  const std::vector<Result> results =
      run_all({{chase, {"dram.controller.refresh=off", "dram.controller.latency=20ns"}},
               {chase, {"dram.controller.refresh=off", "dram.controller.latency=70ns"}}});
  CHECK(results[1].time - results[0].time == 50_ns * 200);
}

TEST_CASE("accesses: a core's operations take turns and keep their data hazards") {
  const Result result =
      run_one({.workload = trace(tensor("a", "65536", "l1:0") + tensor("b", "65536", "l1:0"), R"(
      {"op": "write", "name": "stores", "tensor": "a", "count": 100},
      {"op": "read", "name": "loads", "tensor": "b", "count": 100},
      {"op": "read", "name": "reloads", "tensor": "a", "count": 1})"),
               .verify = true});
  CHECK(op(result, "stores").end == 198_ns + 3_ns);
  CHECK(op(result, "loads").end == 199_ns + 3_ns);
  CHECK(op(result, "reloads").start == op(result, "stores").end);
}

TEST_CASE("accesses: the protocol holds under random delays") {
  const Result result =
      run_one({.workload = trace(tensor("a", "4096", "l1:0") + tensor("b", "4096", "l2") +
                                     tensor("c", "4096", "dram"),
                                 R"(
      {"op": "write", "tensor": "a", "count": 300, "pattern": "random"},
      {"op": "read", "tensor": "b", "count": 300},
      {"op": "write", "tensor": "c", "count": 300, "pattern": "random"})"),
               .settings = {"fabric.queue=1", "l2.queue=1", "cores.l1.queue=1"},
               .jitter_seed = 1});
  CHECK(requester(result, "core0.accesses").traffic.bytes() == 64_B * 900);
}

TEST_CASE("accesses: a core cannot read the host or another L1") {
  CHECK_THROWS_WITH(Compiled({reads_of("host", R"("core": 0)")}),
                    Catch::Contains("cannot address host"));
  CHECK_THROWS_WITH(Compiled({reads_of("l1:1", R"("core": 0)")}),
                    Catch::Contains("l1:1 -> l2 -> l1:0"));
}

}  // namespace
}  // namespace millrace::test
