#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

struct HostParams {
  Clock clock;
  Bytes size = 1024_GiB;
  Delay latency = 500_ns;
  Bandwidth bandwidth = 100_GBps;
  std::uint64_t queue = 1024;
  std::vector<std::string> reaches{"dram"};
  Delay launch = 0_ns;
  Delay dispatch = 0_ns;
  Delay notice = 0_ns;
  Delay call = 0_ns;
  Delay call_start = 0_ns;

  Parameters parameters() {
    return {
        {"size", param::Size{&size, 4_KiB, 65536_GiB}, "Capacity of host memory.", no_role},
        {"latency", param::Latency{&latency},
         "What a read or a write takes beyond the link: root complex and memory.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"bandwidth", param::Rate{&bandwidth, Bandwidth{1'000'000}, 1'000'000_GBps},
         "Of host memory, reads and writes together.",
         KeyRole{.scaling = KeyScaling::speed, .ideal = ideal::Most{}, .scaling_order = 1}},
        {"queue", param::Count{&queue, 1, 65536},
         "Reads, and writes, that the host may have in progress.",
         KeyRole{.scaling = KeyScaling::detail, .ideal = ideal::Most{}, .ideal_order = 1}},
        {"reaches", param::Names{&reaches},
         "The device memories that the PCIe DMA may address: `dram`, `l2`, `l1` or a name from "
         "`memories`.",
         no_role},
        {"launch", param::Latency{&launch},
         "What the host takes to launch one operation. It launches them one after another.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"dispatch", param::Latency{&dispatch},
         "What the device takes to start an operation as a kernel, once it is launched and waits "
         "for nothing else. Only weights that run ahead do not wait for this.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"notice", param::Latency{&notice},
         "From the end of work that the host waits for until it knows: an interrupt or a poll.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"call", param::Latency{&call},
         "The host's time for each iteration that uploads or downloads. Unless it is 0, an "
         "instance's iteration begins only so long after its last has ended.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        {"call_start", param::Latency{&call_start},
         "The device's time to start an iteration's list of tasks, once its first uploads and the "
         "work of the iteration before have ended.",
         KeyRole{KeyScaling::delay, ideal::Least{}}},
        // This clock counts only delays, which have roles of their own.
        clock_parameter(clock, no_role),
    };
  }

  double peak_gb_s() const { return bandwidth.real() / 1e9; }
};

}  // namespace millrace
