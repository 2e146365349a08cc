#pragma once

// The parser is slow to compile, so only main.cpp includes this file.

#include <CLI/CLI.hpp>

#include "sim/cli/commands.hpp"
#include "sim/result/study/spread.hpp"

namespace millrace {

inline CLI::Option* add_repeated(CLI::App& command, const std::string& flag,
                                 const std::string& type, std::vector<std::string>& values,
                                 const std::string& help) {
  return command.add_option(flag, values, help + "; may be repeated")
      ->type_name(type)
      ->allow_extra_args(false);
}

inline void add_json(CLI::App& command, Arguments& arguments, const std::string& what) {
  command.add_option("--json", arguments.json, "Write " + what + " as JSON; - is standard output")
      ->type_name("FILE");
}

inline void add_exact(CLI::App& command, bool& exact) {
  command.add_flag("--exact", exact, "Turn off every shortcut that changes a figure");
}

inline void add_jobs(CLI::App& command, std::size_t& jobs, const std::string& what) {
  command.add_option("-j,--jobs", jobs, what + " at a time; by default one for each core")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000).description(""));
}

inline void add_samples(CLI::App& command, std::size_t& samples) {
  command
      .add_option("--samples", samples,
                  "Also run N - 1 disturbances of refresh and addresses, to find the scatter")
      ->type_name("N")
      ->check(CLI::Range(std::size_t{1}, most_samples).description(""));
}

}  // namespace millrace
