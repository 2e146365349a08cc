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

 private:
  struct Copy {
    View source, staged;
    std::size_t dimension = 0;  // It is cut into pieces along this.
    std::uint64_t piece = 1;
    std::vector<bool> has_piece;
  };

  void renew(Copy& copy, const View& source, const Copy& other);
  void fetch(const Copy& copy, std::uint64_t piece, std::deque<Task>& tasks);

  CompileContext& context_;
  Staged staged_;
  std::array<Copy, 2> copies_;
};

}  // namespace millrace
