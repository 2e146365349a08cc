#include "sim/compile/chips/rounds.hpp"

#include <ranges>

namespace millrace {
namespace {

// Every algorithm folds the upper of the blocks that a chip still has onto lower ones, until only
// its own is left: all at once, by halves, or one by one.
std::vector<Round> rounds_that_sum(CollectiveAlgorithm algorithm, std::size_t chips) {
  std::vector<Round> rounds;
  for (std::size_t held = chips; held > 1;) {
    const std::size_t kept = algorithm == CollectiveAlgorithm::direct ? 1
                             : algorithm == CollectiveAlgorithm::tree ? ceil_div(held, 2)
                                                                      : held - 1;
    Round& round = rounds.emplace_back(Round{.sums = true});
    for (std::size_t block = kept; block < held; ++block) {
      const std::size_t by = algorithm == CollectiveAlgorithm::direct ? block
                             : algorithm == CollectiveAlgorithm::tree ? kept
                                                                      : 1;
      round.shifts.push_back({by, block});
    }
    held = kept;
  }
  return rounds;
}

}  // namespace

std::vector<Round> rounds_of(const OpKind& collective, CollectiveAlgorithm algorithm,
                             std::size_t chips) {
  if (&collective == &ops::all_to_all)
    return {{rounds_that_sum(CollectiveAlgorithm::direct, chips).front().shifts}};
  const std::vector<Round> summing = rounds_that_sum(algorithm, chips);
  std::vector<Round> rounds = &collective == &ops::all_gather ? std::vector<Round>{} : summing;
  if (&collective == &ops::reduce_scatter) return rounds;
  // Gathering takes each block back the way that its parts came.
  for (const Round& forwards : std::views::reverse(summing)) {
    Round& back = rounds.emplace_back();
    for (const Shift shift : forwards.shifts)
      back.shifts.push_back({chips - shift.by, shift.block_at_receiver(chips)});
  }
  return rounds;
}

}  // namespace millrace
