#pragma once

#include <string>

#include "models/dram/dram_replay.hpp"
#include "models/kit/base/random.hpp"

namespace millrace::test {

// Synthetic DRAM traffic, written as a name and options: "gather row=256 gap=4.5". Sizes are in
// bytes. Request i is offered in cycle floor(i x gap).
//
//   stream-read, stream-write   consecutive addresses
//   copy          reads `chunk`, then writes as much half the footprint and `skew` further up
//   random-read   uniform addresses; in random-rw a third are writes
//   row-conflict  reads `stride` apart
//   gather        uniform rows of `row`
//   tiled         tiles of `width` by `height` lines, of a matrix whose lines are `pitch` apart
//   streams       `streams` read streams from random starts take turns of `chunk`
//
// All take `footprint`, `count`, `seed` and `gap`.
class Pattern {
 public:
  struct Request {
    Address address;
    bool is_write;
    Cycles stamp;
  };

  // Every request has `size` bytes.
  Pattern(const std::string& text, Bytes size);

  std::uint64_t count() const { return count_; }
  Request at(std::uint64_t index) const;
  // Returns the time that all of it took.
  Time run(DramReplay& replay) const;

 private:
  struct Access {
    std::uint64_t address;
    bool is_write = false;
  };

  Access access(std::uint64_t index) const;
  Access copy(std::uint64_t offset) const;
  Access tiled(std::uint64_t offset) const;
  Access streams(std::uint64_t offset) const;

  std::string name_;
  std::uint64_t size_;
  std::uint64_t footprint_, count_, gap_thousandths_;
  std::uint64_t chunk_, skew_, stride_, row_, pitch_, width_, height_, streams_;
  Random random_{1};
};

}  // namespace millrace::test
