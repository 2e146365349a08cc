#pragma once

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "models/cache/cache_params.hpp"

namespace millrace::test {

// A textbook cache that shares no code with the model: a list for each set, next victim first.
struct NaiveCache {
  CacheParams params;
  std::uint64_t sets;
  std::map<std::uint64_t, std::list<std::uint64_t>> held;
  std::set<std::uint64_t> dirty;
  std::uint64_t hits = 0, misses = 0, fills = 0, write_backs = 0, bytes_through = 0;

  void access(bool is_write, std::uint64_t address, std::uint64_t length) {
    std::map<std::uint64_t, std::uint64_t> bytes_of_line;
    for (std::uint64_t i = 0; i < length; ++i) ++bytes_of_line[(address + i) / params.line.count()];
    for (const auto& [line, bytes] : bytes_of_line) touch(is_write, line, bytes);
  }

  void touch(bool is_write, std::uint64_t line, std::uint64_t bytes) {
    std::list<std::uint64_t>& set = held[line % sets];
    const bool hit = std::ranges::count(set, line) != 0;
    ++(hit ? hits : misses);
    if (hit && params.replacement == Replacement::lru) {
      set.remove(line);
      set.push_back(line);
    }
    const bool goes_around = !hit && is_write && !params.write_allocate;
    if (!hit && !goes_around) {
      if (!is_write || bytes < params.line.count()) ++fills;
      set.push_back(line);
    }
    if (set.size() > params.ways) {
      write_backs += dirty.erase(set.front());
      set.pop_front();
    }
    if (!is_write) return;
    if (goes_around || params.write_policy == WritePolicy::write_through) {
      bytes_through += bytes;
    } else {
      dirty.insert(line);
    }
  }
};

}  // namespace millrace::test
