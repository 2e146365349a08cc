#include <filesystem>
#include <map>
#include <string>

#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/onnx_file.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

// Returns the hash of every file in the scratch folder but the log.
std::map<std::string, std::size_t> scratch_files() {
  std::map<std::string, std::size_t> files;
  for (const fs::path& path : fs::recursive_directory_iterator(scratch_folder())) {
    if (fs::is_regular_file(path) && path.filename() != "log")
      files[path] = std::hash<std::string>()(read_whole(path));
  }
  return files;
}

int logged_status(const std::string& arguments) {
  return run_script("MILLRACE_DATA=data \"$millrace\" " + arguments + " >log 2>&1");
}

std::string last_log() {
  return read_whole(scratch_folder() / "log");
}

void check_refused_whole(const std::string& arguments, const std::string& message) {
  INFO(arguments);
  const auto before = scratch_files();
  CHECK(logged_status(arguments) == 2);
  CHECK_THAT(last_log(), Contains(message));
  CHECK(scratch_files() == before);
}

// The trace names ids.json only after `pauses` operations.
std::string late_gather(int pauses) {
  return R"({"params": {"file": "ids.json"}, "ops": [
    {"op": "repeat", "count": )" +
         std::to_string(pauses) + R"(, "ops": [{"op": "barrier", "part_of": "first"}]},
    {"tensors": {"table": {"shape": [64, 64], "dtype": "i8"},
                 "ids": {"shape": [2], "dtype": "i32", "values": {"file": "$file"}},
                 "rows": {"shape": [2, 64], "dtype": "i8", "in": "l2"}}},
    {"op": "gather", "table": "table", "indices": "ids", "to": "rows"}]})";
}

// The shipped files are copies, so that a guard which fails harms nothing.
void write_users_files() {
  write_study(R"("workloads": ["load.json"])");
  fs::create_directories(scratch_folder() / "data");
  fs::copy(source_path("configs"), scratch_folder() / "data/configs", fs::copy_options::recursive);
  fs::copy(source_path("configs/dram/hbm2-2000.json"), scratch_folder() / "device.json");
  write_scratch("base.json", R"({"extends": "generic", "dram": {"device": "device.json"}})");
  write_scratch("chip/mine.json", R"({"extends": "../base.json"})");
  write_scratch("late.json", late_gather(1));
  write_scratch("ids.json", "[1, 2]");
}

TEST_CASE("lost files: no command replaces a file that it reads") {
  write_users_files();
  write_scratch("table/ops.csv", "Layer, M, N, K,\nfc, 8, 8, 8,\n");
  write_scratch("cases/compare.json", "{}");
  write_scratch("cases/bench.json", R"({"extends": "generic"})");
  write_scratch("a.trace", "0x40 READ 0\n");
  write_scratch("weights.data", "weights");
  write_scratch("net.onnx", OnnxFile()
                                .input("x", "100000", OnnxFile::i64)
                                .external("w", 100'000, "weights.data", 0)
                                .node("Add", "x w", "y")
                                .bytes());
  REQUIRE(logged_status("run generic load.json --out first") == 0);
  REQUIRE(logged_status("check study.json --baseline known --update") == 0);
  REQUIRE(run_script("cp first/result.json cases/compare.json; ln -s base.json soft; "
                     "ln base.json hard; ln -s chip folder; mkdir linked; "
                     "ln -s ../load.json linked/timeline.json") == 0);
  for (const char* command : {
           "run chip/mine.json load.json --json base.json",
           "run chip/mine.json load.json --dram-log device.json",
           "run chip/mine.json load.json --set dram.device=hbm2-2000 --json device.json",
           "run generic load.json --set dram.device=device.json --json device.json",
           "run chip/mine.json load.json --json soft",
           "run chip/mine.json load.json --json hard",
           "run soft load.json --json chip/../base.json",
           "run folder/mine.json load.json --json chip/mine.json",
           "run generic load.json --json data/configs/soc/generic.json",
           "run generic load.json --out linked",
           "run generic table/ops.csv --out table",
           "run generic late.json --json ids.json",
           "run generic late.json --dram-log ids.json",
           "run generic a.trace --dram-log a.trace",
           "run generic net.onnx --json weights.data",
           "compile generic load.json -o ./load.json",
           "compile generic late.json -o ids.json",
           "explain chip/mine.json load.json --json base.json",
           "explain generic late.json --json ids.json",
           "bench cases/bench.json idle-latency/l1 --out cases",
           "show chip/mine.json --json chip/mine.json",
           "list --json data/configs/dram/ddr4-3200.json",
           "sweep study.json --out new --json load.json",
           "sweep study.json --out new --json study.json",
           "check study.json --baseline known --junit known",
           "check study.json --baseline known --json load.json",
           "compare first first --json first/result.json",
           "compare first cases/compare.json --out cases",
       }) {
    check_refused_whole(command, ", which this command reads");
  }
  CHECK_FALSE(fs::exists(scratch_folder() / "new"));
  CHECK(logged_status("check study.json --baseline known --update") == 0);
}

TEST_CASE("lost files: a study guards the files of every axis before it runs") {
  write_users_files();
  write_scratch("other.json", R"({"extends": "generic"})");
  write_scratch("study.json", R"({"config": ["generic", "chip/mine.json", "other.json"],
    "workloads": ["load.json", "late.json"], "exclude": [{"config": "other.json"}]})");
  for (const std::string file :
       {"base.json", "device.json", "other.json", "late.json", "ids.json"}) {
    const std::string message = "which this command reads";
    check_refused_whole("sweep study.json --out new --json " + file, message);
    check_refused_whole("sweep study.json --out new --shard 1/4 --json " + file, message);
  }
  // This text would pass for a damaged baseline.
  write_scratch("ids.json", "# \"points\"\n1 2");
  check_refused_whole("check study.json --baseline ids.json --update", "it would replace ids.json");
  write_scratch("new/results.csv", "1 2");
  write_study(R"("workloads": ["late.json"], "set": {"params.file": "new/results.csv"})");
  check_refused_whole("sweep study.json --out new", "it would replace new/results.csv");
}

TEST_CASE("lost files: a file that only a study's child process comes to is guarded too") {
  write_users_files();
  write_scratch("late.json", late_gather(100'001));
  write_study(R"("workloads": ["late.json"])");
  const auto check_guarded = [] {
    CHECK(logged_status("sweep study.json --out out --json ids.json") == 2);
    CHECK_THAT(last_log(), Contains("ids.json, which this command reads"));
    CHECK(read_whole(scratch_folder() / "ids.json") == "[1, 2]");
  };
  check_guarded();
  // A point that is reused reads nothing.
  REQUIRE(logged_status("sweep study.json --out out") == 0);
  check_guarded();
}

TEST_CASE("lost files: no two outputs are one file") {
  write_users_files();
  REQUIRE(logged_status("sweep study.json --out kept") == 0);
  REQUIRE(run_script("ln -s not-yet dangling; echo >one; ln one two") == 0);
  for (const std::string& command : std::vector<std::string>{
           "run generic load.json --json a --dram-log chip/../a",
           "run generic load.json --json dangling --dram-log not-yet",
           "run generic load.json --json one --dram-log two",
           "run generic load.json --out new --json new/ops.csv",
           "compile generic load.json -o a.json --json a.json",
           "bench generic idle-latency/l1 --out new --json new/report.html",
           "sweep study.json --out kept --json kept/results.csv",
           "sweep study.json --out kept --json kept/" + rows_in("kept").at(0).at("result"),
           "check study.json --baseline a --update --json a",
           "check study.json --baseline a --update --json b --junit b",
       }) {
    check_refused_whole(command, "so one of the two would be lost");
  }
  CHECK(logged_status("run generic load.json --json /dev/null --dram-log /dev/null") == 0);
}

TEST_CASE("lost files: --out takes a folder of its own kind and of no other") {
  write_users_files();
  REQUIRE(logged_status("run generic load.json --json a.json") == 0);
  const std::map<std::string, std::string> commands{{"run", "run generic load.json"},
                                                    {"bench", "bench generic idle-latency/l1"},
                                                    {"sweep", "sweep study.json"},
                                                    {"compare", "compare a.json a.json"}};
  for (const auto& [owner, first] : commands) {
    const std::string out = " --out " + owner;
    REQUIRE(logged_status(first + out) == 0);
    for (const auto& [kind, second] : commands) {
      if (kind != owner) check_refused_whole(second + out, "holds the output of `" + owner);
    }
    CHECK(logged_status(first + out) == 0);
  }
  const std::string check = "check study.json --baseline known --update --out ";
  check_refused_whole(check + "run", "holds the output of `run`");
  CHECK(logged_status(check + "sweep") == 0);

  // A study's own --json does not make its folder a run's, and a folder that was tidied is known.
  REQUIRE(logged_status("sweep study.json --out sweep --json sweep/result.json") == 0);
  CHECK(logged_status("sweep study.json --out sweep") == 0);
  REQUIRE(run_script("rm -r sweep/points sweep/records sweep/result.json") == 0);
  check_refused_whole("run generic load.json --out sweep", "holds the output of `sweep`");
}

}  // namespace
}  // namespace millrace::test
