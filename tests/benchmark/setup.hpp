#pragma once

#include <cstdint>
#include <string>

#include "tests/benchmark/process.hpp"

namespace millrace::test {

// What to measure, and how. A peer with an empty path is not run.
struct Setup {
  std::string program;
  Repeats repeats;
  std::string decode_model = "llama-3.2-1b";
  std::uint64_t trace_requests = 200'000;
  std::string release;  // This is the program of the first release.
  std::string booksim, dramsim3, dramsys, ramulator, onnxim, onnxim_configs;
  std::string python = "python3";

  // Of `millrace run ARGUMENTS`.
  Cost cost_of(const Command& arguments) const;
  Command run_command(const Command& arguments) const;
  // The same, printing the result as JSON.
  Command json_command(const Command& arguments) const;
};

// Reads and writes together.
struct DramTraffic {
  double bytes;
  double packets;
};

DramTraffic dram_traffic(const std::string& result_json);

}  // namespace millrace::test
