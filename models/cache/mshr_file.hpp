#pragma once

#include <cstdint>
#include <deque>
#include <vector>

namespace millrace {

// A cache's miss status holding registers (MSHRs), one for each line that is being fetched.
// Neighbouring lines that one request missed travel together, as one fetch.
class MshrFile {
 public:
  struct Fetch {
    std::uint64_t first_line = 0;
    std::uint64_t lines = 0;
    std::vector<std::size_t> waiters;
    // These lines were written and evicted before they arrived. They are written back once they
    // have.
    std::vector<std::uint64_t> evicted_dirty;
  };

  explicit MshrFile(std::uint64_t registers) : free_registers_(registers) {}

  bool full() const { return free_registers_ == 0; }
  Fetch& operator[](std::size_t id) { return fetches_[id]; }
  // Whether fetch `id` is bringing `line`. The id may be stale, or that of no fetch.
  bool is_fetching(std::size_t id, std::uint64_t line) const {
    return id < fetches_.size() && line - fetches_[id].first_line < fetches_[id].lines;
  }

  // Starts a fetch that has no lines yet, and returns its id.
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
