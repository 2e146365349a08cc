#include "sim/compile/access_pattern.hpp"

#include <bit>

#include "models/kit/base/random.hpp"
#include "sim/compile/iteration_seed.hpp"
#include "sim/frontend/trace/read_accesses.hpp"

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

AccessJob access_job_of(const Operation& op) {
  const bool writes = op.kind == OpKind::write;
  const AddressRange range = (writes ? op.output : op.inputs[0]).span();
  const Accesses& accesses = op.accesses;
  const std::uint64_t places = accesses.places_in(range.size);
  const std::uint64_t seed =
      seed_in_iteration(accesses.seed, draws_its_places(op) ? op.iteration : 0);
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
