#pragma once

#include <vector>

#include "models/kit/base/strided_range.hpp"

namespace millrace {

// Single-ported banks. Accesses reserve them in the order of the calls.
class BankArray {
 public:
  BankArray(std::uint64_t banks, Bytes word) : word_(word), free_(banks) {}

  // Returns the cycle of the last bank access. Each bank goes ahead as soon as it is free.
  Cycles reserve(const StridedRange& rows, Cycles earliest);
  // From now on, each stripe of one word from every bank begins at a bank that a hash chooses.
  void rotate_stripes() { rotates_ = true; }

  std::uint64_t words() const { return words_; }
  // The cycles by which accesses ended later than on free banks, summed over accesses.
  Cycles conflict_delay() const { return conflict_delay_; }

 private:
  // These two return the cycle after the last access.
  Cycles occupy_row(AddressRange row, Cycles earliest);
  Cycles occupy_some(std::uint64_t word, std::uint64_t count, Cycles earliest);
  void occupy_all(Cycles earliest, Cycles cycles);

  Bytes word_;
  bool rotates_ = false;
  // A bank is free from the later of its own entry and `busy_until_`, so an access to all banks
  // need not visit them unless some lag behind.
  std::vector<Cycles> free_;
  Cycles busy_until_;
  Cycles last_free_;  // All banks are free from this cycle on.
  std::uint64_t words_ = 0;
  Cycles conflict_delay_;
};

}  // namespace millrace
