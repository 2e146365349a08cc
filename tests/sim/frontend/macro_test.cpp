#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

Census with_macros(const std::string& ops) {
  return Census(scratch_json(R"({
    "params": {"n": 4},
    "macros": {
      "move": {"params": {"from": null, "n": "$n * 2", "to": "copy$n"}, "ops": [
        {"tensors": {"$to": {"shape": ["$n"], "dtype": "i8", "role": "temporary"}}},
        {"op": "repeat", "count": 1, "index": "i", "ops": [
          {"op": "copy", "from": "$from", "to": "$to"}]}]},
      "peek": {"ops": [{"op": "barrier", "name": "$i"}]},
      "loop": {"ops": [{"call": "loop"}]}},
    "tensors": {"x": {"shape": [3, 8], "dtype": "i8"}},
    "ops": [)" + ops + "]}"));
}

TEST_CASE("macros: a call has parameters of its own, and leaves the caller's as they were") {
  const Census read = with_macros(R"(
    {"call": "move", "with": {"from": "x[0]"}, "stream": "s"},
    {"op": "repeat", "count": 2, "index": "i", "ops": [
      {"call": "move", "with": {"from": "x[$i, :$i + 1]", "n": "$i + 1"}},
      {"op": "barrier", "name": "after $i of $n"}]})");
  const std::vector<Operation>& ops = read.ops;
  REQUIRE(ops.size() == 5);
  CHECK(describe(ops[0].output) == "'copy8' [8] i8");
  CHECK(read.labels.name_of(ops[0].order.stream.value()) == "s");
  CHECK(describe(ops[3].output) == "'copy2' [2] i8");
  CHECK(ops[3].inputs[0].element_at(0) == 8);
  CHECK(ops[4].origin.name == "after 1 of 4");
}

TEST_CASE("macros: a bad call is refused") {
  CHECK_THROWS_WITH(with_macros(R"({"call": "mov"})"), Contains("did you mean 'move'?"));
  CHECK_THROWS_WITH(with_macros(R"({"call": "move"})"), Contains("must give 'from'"));
  CHECK_THROWS_WITH(with_macros(R"({"call": "move", "with": {"frm": "x"}})"), Contains("'frm'"));
  CHECK_THROWS_WITH(with_macros(R"({"call": "loop"})"), Contains("may not call itself"));
  CHECK_THROWS_WITH(
      with_macros(R"({"op": "repeat", "count": 1, "index": "i", "ops": [{"call": "peek"}]})"),
      Contains("unknown parameter 'i'"));
}

}  // namespace
}  // namespace millrace::test
