#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "models/kit/base/units.hpp"

namespace millrace {

// What is known of a model without a machine.
struct ModelInfo {
  std::uint64_t parameters = 0;
  std::uint64_t idle_parameters = 0;  // These belong to the experts that one token does not use.
  Bytes weight_bytes;
  Bytes kv_bytes;
  std::uint64_t macs = 0;  // This counts one iteration, or a whole request.

  std::uint64_t sequences = 0;
  std::uint64_t prompt_tokens = 0;  // The first step takes these, unless it decodes.
  bool generates = false;
  bool is_request = false;  // Each step after the first decodes one more token of each sequence.
  // The workload has written out this many steps, and has numbered them as iterations.
  std::uint64_t written_steps = 1;
  std::map<std::string, std::string, std::less<>> kinds_of_rows;

  std::uint64_t active_parameters() const { return parameters - idle_parameters; }
};

}  // namespace millrace
