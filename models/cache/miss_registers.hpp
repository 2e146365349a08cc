#pragma once

#include <cstdint>
#include <deque>
#include <vector>

namespace millrace {

// The lines on their way into a cache, one register each. Neighbours that one request missed
// travel together, as one fetch.
class MissRegisters {
 public:
  struct Fetch {
    std::uint64_t first_line = 0;
    std::uint64_t lines = 0;
    std::vector<std::size_t> waiters;
    // Written and evicted again before they came. They go back once they are whole.
    std::vector<std::uint64_t> evicted_dirty;
  };

  explicit MissRegisters(std::uint64_t registers) : free_registers_(registers) {}

  bool full() const { return free_registers_ == 0; }
  Fetch& operator[](std::size_t id) { return fetches_[id]; }
  // `id` may be of a fetch that has long ended, or of none.
  bool is_bringing(std::size_t id, std::uint64_t line) const {
    return id < fetches_.size() && line - fetches_[id].first_line < fetches_[id].lines;
  }

  // A fetch of no lines yet.
  std::size_t open(std::uint64_t first_line) {
    if (spare_.empty()) {
      spare_.push_back(fetches_.size());
      fetches_.emplace_back();
    }
    const std::size_t id = spare_.back();
    spare_.pop_back();
    fetches_[id].first_line = first_line;
    return id;
  }
  void add_line(std::size_t id) {
    ++fetches_[id].lines;
    --free_registers_;
  }
  // The lists keep their room for the next fetch.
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
