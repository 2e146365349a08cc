#include "sim/io/files/output_file.hpp"

#include <map>

#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

std::string content_of(const std::string& name) {
  return read_whole(scratch_folder() / name);
}

// Returns each file's size and hash.
std::map<std::string, std::pair<std::size_t, std::size_t>> files_in(const std::string& folder) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> files;
  for (const fs::path& path : fs::directory_iterator(scratch_folder() / folder)) {
    if (!fs::is_regular_file(path)) continue;
    const std::string content = read_whole(path);
    files[path.filename()] = {content.size(), std::hash<std::string>()(content)};
  }
  return files;
}

// The command's messages go to the file "log" through a pipe, which no limit on files touches.
int run_millrace(const std::string& arguments, const std::string& before = ":") {
  return run_script("set -o pipefail; (" + before + "; \"$millrace\" " + arguments +
                    ") 2>&1 | cat >log");
}

// Sets up the folder "out", a study of one point, and two results.
void write_inputs() {
  write_study(R"("workloads": ["load.json"], "metrics": ["*"])");
  fs::create_directories(scratch_folder() / "out");
  REQUIRE(run_millrace("run generic load.json --json a.json") == 0);
  REQUIRE(run_millrace("run generic chase.json --json b.json") == 0);
}

OutputFiles::Writer text(const std::string& content) {
  return [content](std::ostream& out) { out << content; };
}

TEST_CASE("output: a disk that fills up leaves all of a command's earlier files as they were") {
  // The KiB that a file may have. 64 are enough for all but the report, which is not the first.
  const auto [command, kibibytes] = GENERATE(table<std::string, int>({
      {"run generic load.json --out out --json out/a --dram-log out/b", 64},
      {"run generic load.json --json out/a", 1},
      {"run generic load.json --dram-log out/a", 1},
      {"bench generic idle-latency/l1 --out out", 64},
      {"compare a.json b.json --out out", 64},
      {"sweep study.json --out out", 64},
      {"check study.json --baseline out/base --update --out out", 64},
      {"compile generic dlrm -o out/a.jsonl --json out/b", 1},
      {"show generic --json out/a", 1},
      {"list --json out/a", 1},
  }));
  INFO(command);
  fs::remove_all(scratch_folder() / "out");
  write_inputs();
  REQUIRE(run_millrace(command) == 0);
  // This makes a file that is written again differ.
  REQUIRE(run_script("for file in out/*; do [ -d $file ] || echo >>$file; done") == 0);
  const auto before = files_in("out");
  CHECK(run_millrace(command, "ulimit -f " + std::to_string(kibibytes)) == 2);
  CHECK_THAT(content_of("log"), Contains("out/") && Contains("cannot write: File too large"));
  CHECK(files_in("out") == before);
}

TEST_CASE("output: a baseline and a trace are not replaced when another output fails") {
  write_inputs();
  write_scratch("out/base", R"({"points": {}})");
  write_scratch("out/a.json", "earlier");
  const auto before = files_in("out");
  for (const char* command : {"check study.json --baseline out/base --update --junit /dev/full",
                              "check study.json --baseline out/base --update --json /dev/full",
                              "explain generic load.json --json /dev/full",
                              "compile generic load.json -o out/a.json --json /dev/full",
                              "run generic load.json --json out/a.json --dram-log /dev/full"}) {
    INFO(command);
    CHECK(run_millrace(command) == 2);
    CHECK_THAT(content_of("log"), Contains("/dev/full: cannot write: No space left on device"));
    CHECK(files_in("out") == before);
  }
}

TEST_CASE("output: a point's earlier result stays until its new one is whole") {
  write_inputs();
  REQUIRE(run_millrace("sweep study.json --out out") == 0);
  const auto before = files_in("out/points");
  REQUIRE(before.size() == 1);
  CHECK(run_millrace("sweep study.json --out out", "echo >>load.json; ulimit -f 1") == 2);
  CHECK(files_in("out/points") == before);
}

TEST_CASE("output: every command reports a full or closed standard output") {
  write_inputs();
  // The output is a pipe whose only reader has gone.
  const std::string closed = "rm -f pipe; mkfifo pipe; exec 3<>pipe >pipe 3<&-";
  for (const char* command :
       {"run generic load.json", "run generic load.json --json -", "compile generic load.json",
        "compile generic load.json -o -", "explain generic load.json", "bench generic peak --print",
        "bench generic idle-latency/l1", "sweep study.json --out out", "compare a.json b.json",
        "check study.json --baseline base --update", "show generic", "list --keys", "--help",
        "--version"}) {
    INFO(command);
    CHECK(run_millrace(command, "exec >/dev/full") == 2);
    CHECK_THAT(content_of("log"), Contains("standard output: cannot write: No space left"));
    CHECK(run_millrace(command, closed) == 2);
    CHECK_THAT(content_of("log"), Contains("standard output: cannot write: Broken pipe"));
  }
}

TEST_CASE("output: the first failed write ends a long command") {
  // Neither gets as far as the bad operation at the end.
  write_scratch("long.json", R"({
    "tensors": {"a": {"shape": [4096], "dtype": "i8"}, "b": {"shape": [4096], "dtype": "i8", "in": "l2"}},
    "ops": [{"op": "repeat", "count": 20000, "ops": [{"op": "copy", "from": "a", "to": "b"}]}, {}]})");
  for (const char* command :
       {"compile generic long.json -o - >/dev/full", "run generic long.json --dram-log /dev/full",
        "run generic long.trace --dram-log /dev/full"}) {
    INFO(command);
    CHECK(run_millrace(command, "{ yes 'LD 0' | head -50000; echo bad; } >long.trace") == 2);
    CHECK_THAT(content_of("log"), Contains("No space left"));
  }
}

TEST_CASE("output: /dev/stdout adds to the file that the shell opened") {
  write_scratch("all.txt", "earlier\n");
  CHECK(run_millrace("list --json /dev/stdout >>all.txt") == 0);
  CHECK_THAT(content_of("all.txt"), Catch::StartsWith("earlier\n{") && Contains("\nWorkloads"));
}

TEST_CASE("output: a file keeps its permissions, and a link stays a link") {
  const fs::path file = write_scratch("private.txt", "old");
  constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(file, owner_only);
  write_file(file, text("new"));
  CHECK(read_whole(file) == "new");
  CHECK(fs::status(file).permissions() == owner_only);

  const fs::path link = scratch_folder() / "latest";
  fs::create_symlink("not yet.txt", link);
  write_file(link, text("first"));
  CHECK(fs::is_symlink(link));
  CHECK(content_of("not yet.txt") == "first");
}

TEST_CASE("output: files that are not committed leave no trace") {
  const fs::path file = write_scratch("out/kept.txt", "old");
  const auto before = files_in("out");
  {
    OutputFiles files;
    files.add(file, text("new"));
    CHECK_THROWS_WITH(files.add(scratch_folder() / "out/other.txt",
                                [](std::ostream&) { throw std::runtime_error("stopped"); }),
                      "stopped");
  }
  CHECK(files_in("out") == before);
}

}  // namespace
}  // namespace millrace::test
