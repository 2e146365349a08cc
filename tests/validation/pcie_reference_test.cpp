#include "tests/support/testing.hpp"
#include "tests/validation/pcie_cases.hpp"

namespace millrace::test {
namespace {

TEST_CASE("pcie: the link meets its targets against pcie-bench's model and card") {
  for (const PcieGroup& group : compare_pcie()) {
    CAPTURE(group.title, group.errors().mean(), group.errors().worst());
    CHECK(group.cases.size() >= 25);
    CHECK(group.meets_target());
  }
}

}  // namespace
}  // namespace millrace::test
