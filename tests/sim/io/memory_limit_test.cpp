#include "sim/io/process/memory_limit.hpp"

#include <fmt/core.h>

#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Runs the program on `generic` with an address space of 512 MB.
Outcome run_in_little_memory(const std::vector<std::string>& arguments) {
  CommandLine words{"sh", "-c", R"(ulimit -v 500000 && exec "$0" run generic "$@")",
                    program_path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_in_scratch(words);
}

std::string rounds_of(const std::string& count, const std::string& ops,
                      const std::string& more = "") {
  return fmt::format(R"({{"op": "repeat", "count": {}, {} "ops": [{}]}})", count, more, ops);
}

TEST_CASE("memory limit: the lowest limit of the control groups and their parents counts") {
  CHECK(!control_group_limit(scratch_folder() / "none").has_value());

  write_scratch("v2/proc/self/cgroup", "0::/jobs/one/step\n");
  write_scratch("v2/sys/fs/cgroup/jobs/one/step/memory.max", "max\n");
  CHECK(!control_group_limit(scratch_folder() / "v2").has_value());
  write_scratch("v2/sys/fs/cgroup/jobs/one/memory.max", "3000\n");
  write_scratch("v2/sys/fs/cgroup/jobs/memory.max", "5000\n");
  CHECK(control_group_limit(scratch_folder() / "v2").value() == Bytes{3000});

  // A container sees its own group at the top, though its path is the host's.
  write_scratch("v1/proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n0::/\n");
  write_scratch("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  write_scratch("v1/sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
  CHECK(control_group_limit(scratch_folder() / "v1").value() == Bytes{7000});
}

TEST_CASE("memory limit: a run that cannot fit is refused with its cause and its cure") {
  const std::string barrier = R"({"op": "barrier"})";
  const auto file_of = [](const std::string& tensors, const std::string& ops) {
    return scratch_json(trace(tensors, ops));
  };
  if (run_in_little_memory({file_of("", barrier)}).status != 0) {
    SUCCEED();
    WARN("skipped: this build, as one with a sanitizer, cannot start under ulimit -v");
    return;
  }
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"llama-3.2-1b", "--param=page_size=1", "--param=batch=65536", "--param=context=8192"},
       "lower 'batch'"},
      {{"resnet50", "--param=iterations=1000000"}, "rows of the result; lower 'iterations'"},
      {{file_of("", rounds_of("3000", rounds_of("1000", barrier)))},
       "3,000,000 rows of the result; give operations the same 'part_of'"},
      {{file_of(tensor("a", "8", "auto"), rounds_of("200000", barrier))}, "200,000 operations"},
      {{file_of("", rounds_of("2000000", R"({"tensors": {"t$i": {"shape": [1], "dtype": "i8"}}})",
                              R"("index": "i",)"))},
       "2,000,000 tensors"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run_in_little_memory(arguments);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Contains("that `ulimit -v` allows") && Contains(message));
  }
}

TEST_CASE("memory limit: rounds that share a row, or that may not come, are not held against it") {
  const std::string barrier = R"({"op": "barrier"})";
  const std::string inner = GENERATE_COPY(rounds_of("9", barrier, R"("part_of": "all",)"),
                                          rounds_of("\"9-$i\"", barrier));
  const auto workload =
      open_workload(scratch_json(trace("", rounds_of("1e9", inner, R"("index": "i",)"))), {});
  for (int statement = 0; statement < 20; ++statement) CHECK(workload->next().has_value());
}

TEST_CASE("memory limit: the longest prefill is refused on any computer") {
  CHECK_THROWS_WITH(Census("llama-3.2-1b", {"phase=prefill", "context=16777216"}),
                    Contains("attention") && Contains("more than 2^56 operations"));
}

}  // namespace
}  // namespace millrace::test
