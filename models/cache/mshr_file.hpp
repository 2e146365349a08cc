#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// A cache's miss status holding registers (MSHRs), one for each line that is being fetched.
// Neighbouring lines that one request missed travel together, as one fetch.
class MshrFile {
 public:
  struct Fetch {
    AddressRange range;
    std::uint64_t lines = 0;
    std::vector<std::size_t> waiters;
    // These lines were written and evicted before they arrived. They are written back once they
    // have.
    std::vector<AddressRange> evicted_dirty;
  };

  explicit MshrFile(std::uint64_t registers) : free_registers_(registers) {}

  bool full() const { return free_registers_ == 0; }
  Fetch& operator[](std::size_t id) { return fetches_[id]; }
  // Whether fetch `id` is bringing any of `line`. The id may be stale, or that of no fetch.
  bool is_fetching(std::size_t id, AddressRange line) const {
    return id < fetches_.size() && fetches_[id].lines != 0 && fetches_[id].range.overlaps(line);
  }

  // Starts a fetch that has no lines yet, and returns its id.
  std::size_t open(Address first) {
    if (spare_.empty()) {
      spare_.push_back(fetches_.size());
      fetches_.emplace_back();
    }
    const std::size_t id = spare_.back();
    spare_.pop_back();
    fetches_[id].range = {first, 0_B};
    return id;
  }
  void add_line(std::size_t id, Bytes fetched) {
    fetches_[id].range.size += fetched;
    ++fetches_[id].lines;
    --free_registers_;
  }
  // Ends a fetch. Its vectors keep their capacity for the next one.
  void close(std::size_t id) {
    Fetch& fetch = fetches_[id];
    free_registers_ += fetch.lines;
    fetch.lines = 0;
    fetch.waiters.clear();
    fetch.evicted_dirty.clear();
    spare_.push_back(id);
  }

 private:
  std::uint64_t free_registers_;
  std::deque<Fetch> fetches_;
  std::vector<std::size_t> spare_;
};

}  // namespace millrace
