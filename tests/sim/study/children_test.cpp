#include "sim/study/children.hpp"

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

}  // namespace
}  // namespace millrace
