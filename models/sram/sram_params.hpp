#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

struct SramParams {
  Clock clock;
  Bytes size;
  std::uint64_t banks = 16;
  Bytes bank_width = 64_B;
  Delay latency = 2_cycles;
  std::uint64_t queue = 16;

  Parameters parameters() {
    return {
        {"size", param::Size{&size, 256_B, 1024_GiB}, "Capacity.",
         KeyRole{.scaling = KeyScaling::hardware, .scaling_order = 1}},
        {"banks", param::Count{&banks, 1, 4096},
         "Banks. Consecutive words lie in consecutive banks.",
         KeyRole{KeyScaling::hardware, ideal::Most{}}},
        {"bank_width", param::Width{&bank_width},
         "A word: what one bank reads or writes in a cycle.", KeyRole{KeyScaling::hardware}},
        {"latency", param::Latency{&latency}, "From the last bank access to the response.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"queue", param::Count{&queue, 1, 65536}, "Requests that one port may have in progress.",
         KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 1}},
        clock_parameter(clock),
    };
  }

  // The size of one word from every bank.
  Bytes stripe() const { return bank_width * banks; }
  double peak_gb_s() const { return stripe().real() * clock.gigahertz(); }
};

}  // namespace millrace
