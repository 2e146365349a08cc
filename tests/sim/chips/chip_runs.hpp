#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {

// Runs a workload, given as its text, on `generic`. A word KEY=VALUE among `words` is a setting,
// and one that starts with a dot is a setting of `interconnect`.
inline Outcome try_on_chips(std::size_t chips, const std::string& workload,
                            const std::string& words) {
  std::vector<std::string> arguments{"run",
                                     "generic",
                                     scratch_json(workload),
                                     "--json",
                                     "-",
                                     "--set",
                                     fmt::format("chips={}", chips),
                                     "--set",
                                     "compile.trials=0"};
  std::istringstream text(words);
  for (std::string word; text >> word;) {
    if (!word.starts_with("--")) arguments.emplace_back("--set");
    arguments.push_back(word.starts_with('.') ? "interconnect" + word : word);
  }
  return run_program(arguments);
}

inline nlohmann::json on_chips(std::size_t chips, const std::string& workload,
                               const std::string& words) {
  const Outcome outcome = try_on_chips(chips, workload, words);
  INFO(words << '\n' << outcome.err);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(outcome.out);
}

inline double ns_on_chips(std::size_t chips, const std::string& workload,
                          const std::string& words) {
  return on_chips(chips, workload, words).at("time_ns");
}

inline std::uint64_t sent_by(const nlohmann::json& result, std::size_t chip) {
  return result.at("chips").at(std::to_string(chip)).at("sent_bytes");
}

}  // namespace millrace::test
