#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace millrace {

// How a what-if study makes a parameter twice as good, and when it tries that.
enum class KeyScaling {
  none,
  hardware,    // The value is doubled. It costs area or pins, so it is also tried at half.
  speed,       // The value is doubled.
  delay,       // The value is halved.
  generation,  // The value is raised by one.
  detail,      // The value, such as a queue depth, is doubled only in the part with most to gain.
};

// These types give a parameter's value when its block is made as fast as it can be.
namespace ideal {

struct AsGiven {};
// The ideal is an end of the parameter's range. For a flag, the ends are false and true.
struct Least {};
struct Most {};
// The ideal is the named option of a choice.
struct Option {
  std::string_view name;
};
// More is not always faster, so the block is tried twice: with at least `amount`, and with the
// maximum.
struct AtLeast {
  std::uint64_t amount;
};
// The ideal is a multiple of the given count, unless the block's other parameters forbid it.
struct Times {
  std::uint64_t factor;
  std::uint64_t factor_if_clock_stays;
};

}  // namespace ideal

// A parameter that counts cycles needs no ideal, since the fastest clock shrinks it. But a workload
// may depend on a block's clock, and then the cycle counts have to shrink instead.
enum class IdealIf { always, clock_may_change, clock_stays };

// What a parameter means for its block's speed. `millrace explain` derives its trials from this.
struct KeyRole {
  KeyScaling scaling = KeyScaling::none;
  std::variant<ideal::AsGiven, ideal::Least, ideal::Most, ideal::Option, ideal::AtLeast,
               ideal::Times>
      ideal;
  IdealIf ideal_if = IdealIf::always;
  // Results name the parameter under this part of the machine. Empty means its block's part.
  std::string_view part;
  // Scalings of one kind, and ideal values, are listed in the order of their declarations. These
  // fields move a parameter earlier (below 0) or later.
  int scaling_order = 0;
  int ideal_order = 0;
};

// The role of a parameter that says what its block is or holds, and not how fast it is.
inline constexpr KeyRole no_role;

}  // namespace millrace
