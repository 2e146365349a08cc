#pragma once

#include <optional>

#include "models/cache/cache_stats.hpp"
#include "models/dram/channel_stats.hpp"
#include "models/fabric/noc/link_stats.hpp"
#include "models/kit/stats/activity.hpp"
#include "models/kit/stats/traffic.hpp"

namespace millrace {

class Soc;
struct Config;

// All that a machine's modules have counted up to one moment, as sums.
struct Tally {
  struct Block {
    Traffic traffic;
    Counters counters;      // DRAM has none here, since its counters follow from `channels`.
    Bytes data_path_bytes;  // Only a memory has these.
    TimeSplit time;         // Only a unit has this.
  };

  std::vector<Block> memories;  // A MemoryId is the index.
  std::vector<Block> units;     // They are in the order of all_units().
  std::vector<Traffic> links;
  Counters pcie;
  noc::NetworkStats network;  // A crossbar has no links here.
  std::vector<dram::ChannelStats> channels;
  std::optional<CacheStats> cache;  // The cache's requests also count among those of its memory.
};

Tally read_tally(const Soc& soc, Time now);
// Looking up so many bytes in the cache, if there is one, takes the host as long as these requests.
std::uint64_t look_ups_as_requests(const Config& config, Bytes bytes);
// The requests that all memories have completed, or for a cache its look-ups if they take longer.
// This costs far less than a tally.
std::uint64_t requests_so_far(const Soc& soc);

// A tally of the same machine in which nothing has happened.
Tally emptied(Tally tally);

// Each of these adds `factor` times the growth from `earlier` to `later`, in whole numbers.
void add_growth(Flow& sum, const Flow& later, const Flow& earlier, double factor);
void add_growth(Counters& sum, const Counters& later, const Counters& earlier, double factor);
void add_growth(noc::NetworkStats& sum, const noc::NetworkStats& later,
                const noc::NetworkStats& earlier, double factor);
std::uint64_t scaled_growth(std::uint64_t later, std::uint64_t earlier, double factor);

// The counters must be counts, and the same in both.
void add_counts(Counters& sum, const Counters& more);
void merge(Tally& sum, const Tally& more);

}  // namespace millrace
