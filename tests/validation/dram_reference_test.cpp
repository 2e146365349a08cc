#include <fmt/core.h>

#include "sim/io/sha256.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/models/dram/pattern.hpp"
#include "tests/support/testing.hpp"
#include "tests/validation/dram_cases.hpp"

namespace millrace::test {
namespace {

// scripts/validate runs them all.
constexpr std::size_t every_nth_case = 3;

TEST_CASE("dram: a third of the reference cases meet the targets") {
  const std::string file = GENERATE("dram_reference.csv", "dram_other_grades.csv");
  for (const DramSetup& setup : read_dram_setups(file)) {
    DramScore score;
    for (std::size_t index = 0; index < setup.cases.size(); index += every_nth_case) {
      score.add(setup.cases[index], setup.simulate(setup.cases[index]));
    }
    CAPTURE(setup.name, score.bandwidth.mean(), score.bandwidth.worst(), score.latency.mean());
    CHECK(score.meets_targets(setup.peer));
  }
}

TEST_CASE("dram: the targets are missed when a timing rule is left out") {
  DramSetup setup = read_dram_setups("dram_reference.csv").at(0);
  setup.changes += " timing.FAW=0";
  DramScore score;
  for (const DramCase& known : setup.cases) {
    if (known.pattern.starts_with("random-read")) score.add(known, setup.simulate(known));
  }
  CHECK(score.bandwidth.worst() > 12);
  CHECK_FALSE(score.meets_targets(setup.peer));
}

TEST_CASE("dram: the patterns are the traces that the peers ran") {
  const DramSetup setup = read_dram_setups("dram_reference.csv").at(0);
  for (const DramCase& known : setup.cases) {
    const Pattern pattern(known.pattern, device(setup.device).burst_size());
    Sha256 hash;
    for (std::uint64_t index = 0; index < pattern.count(); ++index) {
      const auto [address, is_write, stamp] = pattern.at(index);
      hash.add(fmt::format("0x{:X} {} {}\n", address.value(), is_write ? "WRITE" : "READ",
                           stamp.count()));
    }
    CHECK_THAT(hash.hex(), Catch::StartsWith(known.trace_sha256));
  }
}

}  // namespace
}  // namespace millrace::test
