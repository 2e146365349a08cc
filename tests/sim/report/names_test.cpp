#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/io/errors.hpp"
#include "sim/io/files/csv.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// A formula, then the two ways to begin an escape sequence.
constexpr const char* hostile_name = "=1+1\x1b[2J\u009b2J";

std::string workload_file() {
  return write_scratch(std::string(hostile_name) + ".json",
                       trace(tensor("a", "4096", "dram") + tensor("b", "4096", "l2"),
                             R"({"op": "copy", "from": "a", "to": "b", "name": )" +
                                 Json(hostile_name).dump() + "}"));
}

std::string study_file() {
  return scratch_json(
      Json{{"description", hostile_name},
           {"config", "generic"},
           {"workloads", {workload_file()}},
           {"variants", {{hostile_name, {{"dram.channels", 2}}}, {"@b", {{"dram.channels", 1}}}}}}
          .dump());
}

void check_terminal(const std::vector<std::string>& arguments) {
  const Outcome outcome = run_program(arguments);
  CHECK_THAT(outcome.out + outcome.err,
             Contains("=1+1?[2J?2J") && !Contains("\x1b") && !Contains("\u009b"));
}

void check_csv(const std::string& file) {
  CHECK_THAT(read_whole(scratch_folder() / file),
             Contains("\"'=1+1") && !Contains("\"=") && !Contains(",=") && !Contains("\n="));
}

TEST_CASE("names: no command lets one act on a terminal or in a spreadsheet") {
  const std::string a = std::string(hostile_name) + "a";
  check_terminal({"run", "generic", workload_file(), "--out=" + a});
  check_csv(a + "/ops.csv");
  check_terminal({"run", "generic", workload_file(), "--set", std::string(hostile_name) + "=1"});

  check_terminal({"sweep", study_file(), "--out=study"});
  check_csv("study/results.csv");

  const std::string other = write_scratch("other.json", read_whole(workload_file()));
  run_program({"run", "generic", other, "--out=b", "--set=dram.channels=1"});
  check_terminal({"compare", a, "b", "--out=changes"});
  check_csv("changes/compare.csv");
}

TEST_CASE("names: a heading of a CSV file is no formula either") {
  std::ostringstream csv;
  write_csv_header(csv, {{"plain", 1}, {"@a", 1}, {"b;=1", 1}});
  CHECK(csv.str() == "plain,\"'@a\",\"b;=1\"\n");
}

TEST_CASE("names: letters of other scripts reach the terminal") {
  CHECK(printable("µ£ÛΩ畳") == "µ£ÛΩ畳");
}

}  // namespace
}  // namespace millrace::test
