#pragma once

#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// Single-ported banks. Accesses reserve them in the order of the calls.
class BankArray {
 public:
  BankArray(std::uint64_t banks, Bytes word) : word_(word), free_(banks) {}

  // Returns the cycle of the last bank access. Each bank goes ahead as soon as it is free.
  Cycles reserve(Address address, Bytes length, Cycles earliest);

  std::uint64_t words() const { return words_; }
  // The cycles by which accesses ended later than on free banks, summed over accesses.
  Cycles conflict_delay() const { return conflict_delay_; }

 private:
  Bytes word_;
  std::vector<Cycles> free_;
  std::uint64_t words_ = 0;
  Cycles conflict_delay_;
};

}  // namespace millrace
