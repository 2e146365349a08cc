#pragma once

#include <cstdint>

#include "models/kit/base/units.hpp"

namespace millrace {

// SplitMix64 (Steele, Lea and Flood, 2014). Its n-th number can be computed directly, and is the
// same on every platform, unlike those of the standard library's distributions.
class Random {
 public:
  constexpr explicit Random(std::uint64_t seed) : seed_(seed) {}

  constexpr std::uint64_t at(std::uint64_t n) const {
    std::uint64_t z = seed_ + (n + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }
  constexpr std::uint64_t next() { return at(drawn_++); }
  constexpr std::uint64_t below(std::uint64_t limit) { return next() % limit; }
  // Returns a number in [0, 1).
  constexpr double fraction() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace millrace
