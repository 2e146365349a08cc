#pragma once

#include "sim/ir/operation.hpp"

namespace millrace {

// Along a side with dilation d, the outputs that lie d apart read only inputs that lie d apart.
// Each such phase is a dense convolution or pool on strided views, and so has no gaps in its halo.
class PhaseSplit {
 public:
  // It splits the rows (side 0) and the columns as far as `sides` asks and the operation allows.
  PhaseSplit(Operation op, std::array<bool, 2> sides);

  bool splits(std::size_t side) const { return is_split_[side]; }
  std::uint64_t count() const { return phases_[0] * phases_[1]; }
  const Operation& whole() const { return op_; }
  Operation phase(std::uint64_t index) const;

 private:
  // A phase reads `count` inputs from `first` on, with so many of its taps on padding.
  struct Inputs {
    std::uint64_t first, count, pad_before, pad_after;
  };

  std::uint64_t period(std::size_t side) const;
  Inputs inputs_of(std::size_t side, std::uint64_t phase) const;

  Operation op_;
  std::array<bool, 2> is_split_{};
  Window::Pair phases_{1, 1};
};

}  // namespace millrace
