#include "sim/io/process/children.hpp"

#include <sys/resource.h>

#include <csignal>
#include <stdexcept>

#include "tests/support/testing.hpp"

namespace millrace {
namespace {

TEST_CASE("children: a job that fails or dies is recorded and the rest go on") {
  const std::vector<ChildOutcome> outcomes = run_in_children(5, [](std::size_t index) {
    if (index == 1) throw std::runtime_error("no good");
    if (index == 2) std::raise(SIGKILL);
    return std::string(100'000 * index, 'x');
  });
  CHECK((outcomes[0].succeeded && outcomes[0].output.empty()));
  CHECK((!outcomes[1].succeeded && outcomes[1].output == "no good"));
  CHECK((!outcomes[2].succeeded && outcomes[2].output == "its process ended: Killed"));
  CHECK(outcomes[4].output.size() == 400'000);
}

TEST_CASE("children: a result that is cut short is not shown as the reason") {
  const std::vector<ChildOutcome> outcomes = run_in_children(1, [](std::size_t /*index*/) {
    const rlimit one_page{4096, 4096};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &one_page);
    return std::string(100'000, 'x');
  });
  CHECK_FALSE(outcomes[0].succeeded);
  CHECK(outcomes[0].output.starts_with("its result could not be handed over"));
}

}  // namespace
}  // namespace millrace
