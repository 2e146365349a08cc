#pragma once

#include "sim/compile/tiling/tile_plan.hpp"

namespace millrace {

// Keeps a copy of each staged operand's current block in a shared memory. The system's DMA engines
// bring it there in pieces, each before the first tile that needs it.
class L2Prefetcher {
 public:
  L2Prefetcher(CompileContext& context, const Staged& staged)
      : context_(context), staged_(staged) {}

  // `block` is the operation, cut to the block whose tiles come next.
  void enter(const Action& block);
  // Returns where to load `part` of an operand from, and adds the copies that this still needs.
  View locate(std::size_t operand, const View& part, std::deque<Task>& tasks);

  // These two move on as enter() and locate() would, without any copy. The first is for a block of
  // the last one's shape. The second returns how many rows it would have fetched.
  void pass_block(const Action& block);
  std::uint64_t pass(std::size_t operand, const View& part);

 private:
  struct Copy {
    View source, staged;
    std::size_t dimension = 0;  // It is cut into pieces along this.
    std::uint64_t piece = 1;
    std::vector<bool> has_piece;

    std::uint64_t rows_of(std::uint64_t index) const {
      return std::min(piece, staged.shape()[dimension] - index * piece);
    }
  };

  void renew(Copy& copy, const View& source, const Copy& other);
  static View find(Copy& copy, const View& part,
                   const std::function<void(std::uint64_t)>& on_missing);
  void fetch(const Copy& copy, std::uint64_t piece, std::deque<Task>& tasks);

  CompileContext& context_;
  Staged staged_;
  std::array<Copy, 2> copies_;
};

}  // namespace millrace
