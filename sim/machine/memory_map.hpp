#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

struct Config;
struct Allotment;

using MemoryId = std::size_t;

enum class MemoryKind {
  l1,
  l2,
  sram,  // This is a further on-chip memory, from the config's `memories`.
  dram,
  host,
  link,  // This is the port to the other chips, which is written to send and read to receive.
};

struct MemoryInfo {
  std::string name;  // A tensor's `in` uses this name.
  MemoryKind kind;
  std::size_t index;  // It is an L1's core, or a place in Config::shared_memories.
  Bytes size;         // This is the room for tensors, without any cache.
  Bytes alignment;    // Tensors are placed at multiples of this.
  Bytes access_size;  // A shorter access costs as much as one of this size.
  double peak_gb_s;
  Time idle_latency;
  Time run_overhead;  // Each contiguous run costs this, besides the time of its bytes.
  // Consecutive addresses stay in one DRAM channel for `stripe` bytes, and pass through all
  // channels in `round` bytes.
  Bytes stripe = 1_B, round = 1_B;
  // Its fabric ports carry at most this together.
  double ports_gb_s = std::numeric_limits<double>::infinity();
  Address base;

  AddressRange range() const { return {base, size}; }
  bool is_shared_sram() const { return kind == MemoryKind::l2 || kind == MemoryKind::sram; }
  // Returns the name that configs and results use, in which all L1s count as one.
  std::string group() const { return kind == MemoryKind::l1 ? "l1" : name; }
};

// A machine's memories, each with its own part of one address space. The shared on-chip memories
// come first, then DRAM, the host's memory, the port to other chips and the L1s.
class MemoryMap {
 public:
  static constexpr Bytes largest_memory{1ULL << 48U};

  explicit MemoryMap(const Config& config);

  const MemoryInfo& operator[](MemoryId id) const { return memories_[id]; }
  std::size_t size() const { return memories_.size(); }
  // The memory of an address, by its id on the whole machine. A tenant numbers its own L1s from 0.
  static MemoryId holder_of(Address address) { return address.value() / largest_memory.count(); }
  MemoryId l1_of(std::size_t core) const { return first_l1_ + core; }
  std::optional<MemoryId> l2() const { return l2_; }
  std::optional<MemoryId> dram() const { return dram_; }
  std::optional<MemoryId> host() const { return host_; }
  std::optional<MemoryId> link() const { return link_; }

  // find() and resolve() are for code that reads a name from a trace or a config.
  std::optional<MemoryId> find(const std::string& name) const;
  // Returns the memories in a config's list, such as `host.reaches`, in its order. "l1" stands for
  // the L1s of `cores` cores from `first_core` on, by default of all. A memory that this machine
  // lacks is left out, since a default list is the same for every machine.
  std::vector<MemoryId> resolve(const std::vector<std::string>& names, std::size_t first_core = 0,
                                std::optional<std::size_t> cores = std::nullopt) const;
  std::vector<std::string> names() const;

 private:
  MemoryId add(MemoryInfo memory);
  void confine_to(const Allotment& allotment);

  std::vector<MemoryInfo> memories_;
  std::optional<MemoryId> l2_, dram_, host_, link_;
  MemoryId first_l1_ = 0;
};

}  // namespace millrace
