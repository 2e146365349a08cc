#include "models/sram/bank_array.hpp"

#include <algorithm>

namespace millrace {

Cycles BankArray::reserve(Address address, Bytes length, Cycles earliest) {
  const std::uint64_t banks = free_.size();
  const std::uint64_t first = address.value() / word_.count();
  const std::uint64_t words = ((address + length).value() - 1) / word_.count() - first + 1;
  const std::uint64_t rounds = words / banks;
  const std::uint64_t remainder = words % banks;

  Cycles end;
  if (rounds != 0) {
    occupy_all(earliest, Cycles{rounds});
    end = last_free_;
  }
  if (remainder != 0) {
    const Cycles start = std::max(earliest, busy_until_);
    std::uint64_t bank = first % banks;
    for (std::uint64_t i = 0; i < remainder; ++i) {
      const Cycles free = std::max(free_[bank], start) + 1_cycles;
      free_[bank] = free;
      end = std::max(end, free);
      if (++bank == banks) bank = 0;
    }
    last_free_ = std::max(last_free_, end);
  }
  words_ += words;
  conflict_delay_ += end - earliest - Cycles{rounds + (remainder != 0 ? 1 : 0)};
  return end - 1_cycles;
}

void BankArray::occupy_all(Cycles earliest, Cycles cycles) {
  const Cycles start = std::max(earliest, busy_until_);
  if (last_free_ > start) {
    for (Cycles& free : free_) free = std::max(free, start) + cycles;
  }
  busy_until_ = start + cycles;
  last_free_ = std::max(last_free_, start) + cycles;
}

}  // namespace millrace
