#include "tests/support/testing.hpp"
#include "tests/validation/mapping_cases.hpp"

namespace millrace::test {
namespace {

TEST_CASE("mapping: the default plan of a random product is about as fast as the best forced one") {
  for (const std::uint64_t seed : {1000, 1001, 1002}) {
    MappingCase drawn(seed);
    drawn.n = std::min<std::uint64_t>(drawn.n, 512);
    drawn.k = std::min<std::uint64_t>(drawn.k, 512);
    const Regret regret = regret_of(drawn, 6);
    INFO(drawn.text() << " against " << regret.best_plan);
    CHECK(regret.share <= 0.05);
  }
}

}  // namespace
}  // namespace millrace::test
