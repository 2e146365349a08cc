#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace millrace {

// Something that time is spent on. Its value is its slot in a TimeByCause.
enum class Cause : std::uint8_t {};

// Every TimeByCause has this many slots. It can be raised to 64.
inline constexpr std::size_t cause_slots = 40;

// The one declaration of a cause. A block declares its causes in the namespace `cause`, each with a
// unique slot, and gathers them in an array.
struct CauseDeclaration {
  std::uint8_t slot;
  std::string_view part;    // the part of the machine, as results name it
  std::string_view name;    // the cause's name within that part
  std::string_view phrase;  // Reports print this before the cause's share of the time.
  std::string_view description;

  constexpr operator Cause() const { return Cause{slot}; }
};

namespace cause {

// The workload sets these causes, and no block declares them.
inline constexpr CauseDeclaration pacing{4, "compute", "pacing", "the workload's own pace",
                                         "A `pause` or a loader's barrier, and waiting for a "
                                         "`rate` or for the time stamps of an address "
                                         "trace."};
inline constexpr CauseDeclaration bandwidth_cap{
    32, "fabric", "cap", "a tenant's cap",
    "Waiting to enter it, for a tenant's `bandwidth` or `dram_bandwidth`."};

inline constexpr std::array of_workload{pacing, bandwidth_cap};

}  // namespace cause
}  // namespace millrace
