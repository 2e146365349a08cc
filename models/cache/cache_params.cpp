#include "models/cache/cache_params.hpp"

#include <fmt/core.h>

namespace millrace {

Parameters CacheParams::parameters() {
  return {
      {"line", param::Size{&line, 16_B, 4_KiB, true}, "What one tag covers.", no_role},
      {"sectors", param::Count{&sectors, 1, 16, true},
       "Parts of a line. A miss fetches only those that it needs, and an eviction writes only "
       "those that are dirty.",
       no_role},
      {"ways", param::Count{&ways, 1, 1024},
       "Lines in a set. The number of sets follows from the size.", no_role},
      {"hash", param::Flag{&hash},
       "Whether higher address bits rotate the sets and the banks, so that no stride falls into "
       "only a few of them.",
       no_role},
      {"partitions", param::Count{&partitions, 1, 64},
       "Equal parts of the cache, each beside an equal share of the cores. A line has its home in "
       "one, and is copied to those whose cores read it.",
       no_role},
      {"partition_latency", param::Latency{&partition_latency},
       "What a request takes in addition if it goes on to another partition.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      {"replacement", param::Choice{&replacement, {"lru", "fifo", "random"}},
       "Which line leaves a full set.", no_role},
      {"write_policy", param::Choice{&write_policy, {"write_back", "write_through"}},
       "Whether written data goes to DRAM when its line is evicted, or at once.", no_role},
      {"write_allocate", param::Flag{&write_allocate},
       "Whether a write that misses takes a line. If not, it goes to DRAM.", no_role},
      {"miss_registers", param::Count{&miss_registers, 1, 1U << 20U},
       "Lines on their way from DRAM. Further accesses to such a line share its register.",
       KeyRole{KeyScaling::hardware, ideal::Most{}}},
      {"write_buffers", param::Count{&write_buffers, 1, 1U << 20U}, "Lines on their way to DRAM.",
       KeyRole{KeyScaling::hardware, ideal::Most{}}},
  };
}

void CacheParams::check(Bytes capacity) const {
  // Each line's tag takes memory in the simulator, whether the line is used or not.
  constexpr std::uint64_t most_lines = 1U << 26U;
  const Bytes set = line * ways;
  if (capacity < set || set * sets(capacity) != capacity) {
    throw ParameterError(
        "ways", fmt::format("a cache of {} B is not a whole number of sets of {} lines of {} B; "
                            "change size, scratchpad, ways or line",
                            capacity.count(), ways, line.count()));
  }
  if (sets(capacity) % partitions != 0) {
    throw ParameterError(
        "partitions",
        fmt::format("{} does not divide the cache's {} sets; change partitions, size, ways or line",
                    partitions, sets(capacity)));
  }
  if (partitions > 1 && write_buffers < 2) {
    throw ParameterError(
        "write_buffers",
        "a read may evict a dirty line from each of two partitions; give at least 2");
  }
  if (capacity > line * most_lines) {
    throw ParameterError("size", fmt::format("a cache of {} B has more than {} lines of {} B; "
                                             "make it smaller, or its lines longer",
                                             capacity.count(), most_lines, line.count()));
  }
}

}  // namespace millrace
