#pragma once

#include "models/kit/parameters.hpp"

namespace millrace {

struct HostParams {
  Clock clock;
  Bytes size = 1024_GiB;
  Delay latency = 500_ns;
  Bandwidth bandwidth = 100_GBps;
  std::uint64_t queue = 1024;
  std::vector<std::string> reaches{"dram"};

  Parameters parameters() {
    return {
        {"size", param::Size{&size, 4_KiB, 65536_GiB}, "Capacity of host memory."},
        {"latency", param::Latency{&latency},
         "What a read or a write takes beyond the link: root complex and memory."},
        {"bandwidth", param::Rate{&bandwidth, Bandwidth{1'000'000}, 1'000'000_GBps},
         "Of host memory, reads and writes together."},
        {"queue", param::Count{&queue, 1, 65536},
         "Reads, and writes, that the host may have in progress."},
        {"reaches", param::Names{&reaches},
         "The device memories that the PCIe DMA may address: `dram`, `l2`, `l1` or a name from "
         "`memories`."},
        clock_parameter(clock),
    };
  }

  double peak_gb_s() const { return bandwidth.real() / 1e9; }
};

}  // namespace millrace
