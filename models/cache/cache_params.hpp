#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

enum class Replacement { lru, fifo, random };
enum class WritePolicy { write_back, write_through };

struct CacheParams {
  Bytes line = 128_B;
  std::uint64_t ways = 16;
  Replacement replacement = Replacement::lru;
  WritePolicy write_policy = WritePolicy::write_back;
  bool write_allocate = true;
  std::uint64_t miss_registers = 2048;
  std::uint64_t write_buffers = 2048;
  std::uint64_t sectors = 1;
  bool hash = false;
  std::uint64_t partitions = 1;
  Delay partition_latency = 0_cycles;

  Parameters parameters();
  // Throws a ParameterError unless these values suit a cache of `capacity`.
  void check(Bytes capacity) const;

  std::uint64_t sets(Bytes capacity) const { return capacity.count() / (line * ways).count(); }
};

}  // namespace millrace
