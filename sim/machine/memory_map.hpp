#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

struct Config;

using MemoryId = std::size_t;
enum class MemoryKind { shared, dram, host, l1 };

struct MemoryInfo {
  std::string name;  // as a tensor's `in` gives it
  MemoryKind kind;
  std::size_t index;  // of its core, or among the shared memories
  Bytes size;         // for tensors: none of a cache
  Bytes alignment;    // of the tensors placed in it
  Bytes access_size;  // the least that an access costs
  double peak_gb_s;
  Time idle_latency;
  Time run_overhead;  // what each contiguous run costs it besides its bytes
  // Where addresses take the channels in turn: the bytes of one turn, and of a whole round.
  Bytes stripe = 1_B, round = 1_B;
  double ports_gb_s = std::numeric_limits<double>::infinity();  // what the fabric lets through
  Address base;

  AddressRange range() const { return {base, size}; }
  // The name that configs and results use, where all L1s count as one.
  std::string group() const { return kind == MemoryKind::l1 ? "l1" : name; }
};

// A machine's memories, each with its own part of one address space.
class MemoryMap {
 public:
  static constexpr Bytes largest_memory{1ULL << 48U};

  explicit MemoryMap(const Config& config);

  const MemoryInfo& operator[](MemoryId id) const { return memories_[id]; }
  std::size_t size() const { return memories_.size(); }
  MemoryId l1_of(std::size_t core) const { return first_l1_ + core; }
  std::optional<MemoryId> l2() const { return find("l2"); }
  std::optional<MemoryId> dram() const { return find("dram"); }
  std::optional<MemoryId> host() const { return find("host"); }
  std::optional<MemoryId> find(const std::string& name) const;
  std::vector<std::string> names() const;

 private:
  void add(MemoryInfo memory);

  std::vector<MemoryInfo> memories_;
  MemoryId first_l1_ = 0;
};

}  // namespace millrace
