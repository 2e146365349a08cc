#include "sim/io/process/interrupts.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "sim/io/process/children.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("interrupts: check leaves no temporary folder") {
  const auto [name, number] =
      GENERATE(table<std::string, int>({{"INT", SIGINT}, {"TERM", SIGTERM}, {"HUP", SIGHUP}}));
  // A terminal signals the whole group of processes, and `kill` only the first.
  const std::string target = GENERATE("-$!", "$!");
  INFO(name << " to " << target);
  write_study(R"("workloads": ["chase.json"], "sweep": {"params.count": [10, 1000000000, 20]})");
  CHECK(run_script("set -m; rm -rf tmp; mkdir tmp; signal=" + name + R"sh(
    TMPDIR=tmp env --default-signal "$millrace" check study.json --baseline base --update -j 2 2>log &
    until ls tmp/*/records/*.json &>/dev/null || ((SECONDS > 60)); do sleep 0.01; done
    kill -$signal -- )sh" +
                   target + "; set +m; wait $!") == 128 + number);
  CHECK(std::filesystem::is_empty(scratch_folder() / "tmp"));
  CHECK_FALSE(std::filesystem::exists(scratch_folder() / "base"));
  CHECK_THAT(read_whole(scratch_folder() / "log"), Catch::Contains("nothing is kept"));
}

TEST_CASE("interrupts: a held one waits, and then runs only the actions of its own process") {
  const std::string parents = write_scratch("parents", "");
  const std::string childs = write_scratch("childs", "");
  const OnInterrupt of_parent([&parents] { unlink(parents.c_str()); });
  const ChildOutcome outcome = run_in_children(1, [&childs](std::size_t) {
                                 const OnInterrupt of_child([&childs] { unlink(childs.c_str()); });
                                 const HeldInterrupts held;
                                 std::raise(SIGTERM);
                                 write_scratch("later", "");
                                 return std::string();
                               }).front();
  CHECK(outcome.output == "its process ended: Terminated");
  CHECK(std::filesystem::exists(scratch_folder() / "later"));
  CHECK(std::filesystem::exists(parents));
  CHECK_FALSE(std::filesystem::exists(childs));
}

TEST_CASE("interrupts: under nohup a hang-up ends nothing") {
  const ChildOutcome outcome = run_in_children(1, [](std::size_t) {
                                 std::signal(SIGHUP, SIG_IGN);
                                 const OnInterrupt action([] {});
                                 std::raise(SIGHUP);
                                 return std::string("alive");
                               }).front();
  CHECK(outcome.output == "alive");
}

}  // namespace
}  // namespace millrace::test
