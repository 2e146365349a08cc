#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

const std::string ordered_tensors = tensor("a", "64, 1024", "l2", "i8", R"("address": 0)") +
                                    tensor("alias", "1024", "l2", "i8", R"("address": 2048)") +
                                    tensor("b", "64, 1024", "l2") + tensor("c", "64, 1024", "l2") +
                                    tensor("d", "64, 1024", "l2");

// Each on the DMA engine of a core of its own.
std::string copy(const std::string& name, const std::string& from, const std::string& to,
                 const std::string& more = "") {
  return R"({"op": "copy", "name": ")" + name + R"(", "from": ")" + from + R"(", "to": ")" + to +
         R"(", "core": )" + (name == "first" ? "0" : "1") + more + "},";
}

TEST_CASE("ordering: an operation waits for just what it must") {
  struct Case {
    std::string ops;
    bool waits;
    std::vector<std::string> settings;
  };
  const std::string writes_a = copy("first", "b", "a");
  const std::string independent = copy("second", "c", "d");
  const std::vector<Case> cases{
      {writes_a + copy("second", "a", "c"), true},
      {writes_a + copy("second", "c", "b"), true},
      {writes_a + copy("second", "c", "a"), true},
      {writes_a + copy("second", "b", "c"), false},
      {writes_a + independent, false},
      {writes_a + copy("second", "alias", "c[0]"), true},
      {copy("first", "b[3:]", "a[3:]") + copy("second", "alias", "c[0]"), false},
      {copy("first", "b[:, :512]", "a[:, :512]") + copy("second", "a[:, 512:]", "c[:, 512:]"),
       false},
      {copy("first", "b[:, :512]", "a[:, :512]") + copy("second", "a[:, 511:]", "c[:, 511:]"),
       true},
      {copy("first", "b[::2]", "a[::2]") + copy("second", "a[1::2]", "c[::2]"), false},
      {writes_a + copy("second", "c", "d", R"(, "after": ["first"])"), true},
      {copy("first", "b", "a", R"(, "stream": 1)") + copy("second", "c", "d", R"(, "stream": 1)"),
       true},
      {copy("first", "b", "a", R"(, "stream": 1)") + copy("second", "c", "d", R"(, "stream": 2)"),
       false},
      {writes_a + R"({"op": "barrier"},)" + independent, true},
      {writes_a + independent, true, {"compile.window=1"}},
      // The whole of a tiled operation waits, and is waited for.
      {copy("first", "b[63]", "a[63]") +
           R"({"op": "add", "name": "second", "inputs": ["a", "c"], "to": "d"})",
       true},
      {R"({"op": "relu", "name": "first", "inputs": "b", "to": "a"},)" +
           copy("second", "a[0]", "c[0]"),
       true},
      {R"({"op": "relu", "name": "first", "inputs": "b", "to": "a", "stream": "s"},)" +
           copy("second", "c", "d", R"(, "stream": "s")"),
       true},
  };
  std::vector<Experiment> experiments;
  experiments.reserve(cases.size());
  for (const Case& each : cases)
    experiments.push_back(
        {.workload = trace(ordered_tensors, each.ops), .settings = each.settings, .verify = true});
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i].ops);
    CHECK(op(results[i], "second").start == (cases[i].waits ? op(results[i], "first").end : 0_ns));
  }
}

TEST_CASE("ordering: parts are reported and waited for as one") {
  const Result result = run_one({trace(ordered_tensors, R"(
      {"op": "repeat", "count": 64, "index": "i", "ops": [{"op": "copy", "part_of": "rows", "from": "b[$i]", "to": "a[$i]"}]},
      {"op": "copy", "name": "last", "after": "rows", "from": "c", "to": "d", "core": 0})")});
  REQUIRE(result.ops.size() == 2);
  CHECK(op(result, "rows").bytes == 64_KiB);
  CHECK(op(result, "last").start == op(result, "rows").end);
}

TEST_CASE("ordering: a repeat hands its name and order down") {
  const Result result = run_one({trace(ordered_tensors, R"(
      {"op": "repeat", "count": 2, "index": "i", "name": "loop", "stream": 3, "ops": [
        {"op": "copy", "name": "round$i", "from": "b[$i]", "to": "a[$i]", "core": "$i"}]},
      {"op": "repeat", "count": 2, "index": "i", "part_of": "rest", "after": "loop", "ops": [
        {"op": "copy", "from": "c[$i]", "to": "d[$i]"}]})")});
  CHECK(result.ops.size() == 3);
  CHECK(op(result, "round1").start == op(result, "round0").end);
  CHECK(op(result, "rest").start == op(result, "round1").end);
}

TEST_CASE("ordering: after names only earlier operations") {
  CHECK_THROWS_WITH(
      run_one({trace(ordered_tensors, copy("first", "b", "a", R"(, "after": ["second"])") +
                                          copy("second", "c", "d"))}),
      Catch::Contains("ops[0] (copy 'first'): after: unknown earlier operation 'second'"));
}

}  // namespace
}  // namespace millrace::test
