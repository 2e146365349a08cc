#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace millrace {

// How a what-if study makes a parameter twice as good, and when it tries that.
enum class Scaling {
  none,
  hardware,    // Doubled. It takes area or pins, so it is also halved, to see if that costs time.
  speed,       // Doubled.
  delay,       // Halved.
  generation,  // Raised by one.
  detail,      // Doubled, but only in the part that has most to gain. Queues are of this sort.
};

// The value that a parameter takes when its block is made as fast as it can be.
namespace ideal {

struct AsGiven {};
// The ends of its range. For a flag, they are false and true.
struct Least {};
struct Most {};
// One option of a choice.
struct Option {
  std::string_view name;
};
// More is not always faster, so the block is tried twice: with at least `amount`, and with the
// most.
struct AtLeast {
  std::uint64_t amount;
};
// A multiple of the given count, unless the block's other parameters forbid it.
struct Times {
  std::uint64_t factor;
  std::uint64_t factor_if_clock_stays;
};

}  // namespace ideal

// What counts a block's cycles needs no ideal, since the fastest clock shrinks it. But a workload
// may depend on a block's clock, and then the cycles have to shrink instead.
enum class IdealIf { always, clock_may_change, clock_stays };

// What a parameter means for its block's speed. `millrace explain` derives its trials from this.
struct KeyRole {
  Scaling scaling = Scaling::none;
  std::variant<ideal::AsGiven, ideal::Least, ideal::Most, ideal::Option, ideal::AtLeast,
               ideal::Times>
      ideal;
  IdealIf ideal_if = IdealIf::always;
  // The part of the machine that it belongs to, as results name it, if not that of its block.
  std::string_view part;
  // Scalings of one sort, and ideal values, are listed as they are declared. These move one earlier
  // (below 0) or later.
  int scaling_order = 0;
  int ideal_order = 0;
};

// The role of a parameter that says what its block is or holds, and not how fast it is.
inline constexpr KeyRole no_role;

}  // namespace millrace
