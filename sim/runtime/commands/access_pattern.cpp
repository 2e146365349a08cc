#include "sim/runtime/commands/access_pattern.hpp"

#include <bit>

#include "models/kit/base/random.hpp"
#include "sim/ir/values.hpp"

namespace millrace {
namespace {

// A shuffle of 0 to count - 1 that needs no table. Each round is one-to-one on the next power of
// two, and a value beyond `count` goes round again until it is within.
std::uint64_t shuffled(std::uint64_t position, std::uint64_t count, const Random& keys) {
  const std::uint64_t mask = std::bit_ceil(count) - 1;
  const std::uint64_t shift = std::bit_width(mask) / 2 + 1;
  do {
    for (std::uint64_t round = 0; round < 3; ++round) {
      position = (position * (keys.at(2 * round) | 1U) + keys.at(2 * round + 1)) & mask;
      position ^= position >> shift;
    }
  } while (position >= count);
  return position;
}

}  // namespace

AccessJob access_job_of(const Task& task) {
  const Action& action = task.action;
  const bool writes = action.is(ops::write);
  const AddressRange range = action.accessed().span();
  const Accesses& accesses = action.get<Accesses>();
  const std::uint64_t places = accesses.places_in(range.size);
  const std::uint64_t seed = seed_in_iteration(
      accesses.seed, accesses.draws_places_in(range.size) ? task.origin.iteration : 0);
  const auto next = [=, random = Random(Random(seed).at(0)), i = std::uint64_t{0}]() mutable {
    if (i == accesses.count) return std::optional<Access>();
    std::uint64_t place = i % places;
    if (accesses.pattern == Pattern::random) place = random.below(places);
    if (accesses.pattern == Pattern::dependent) place = shuffled(place, places, random);
    Access access{{range.begin + accesses.stride * place, accesses.size}, writes};
    if (accesses.rate) {
      access.not_before = Time{
          scale_up((accesses.size * i).count(), picoseconds_per_second, accesses.rate->count())};
    }
    ++i;
    return std::optional(access);
  };
  return {next, accesses.in_flight};
}

}  // namespace millrace
