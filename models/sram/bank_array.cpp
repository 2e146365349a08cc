#include "models/sram/bank_array.hpp"

#include <algorithm>

#include "models/kit/base/random.hpp"

namespace millrace {

Cycles BankArray::reserve(const StridedRange& rows, Cycles earliest) {
  const std::uint64_t words_before = words_;
  Cycles end;
  for (std::uint64_t row = 0; row < rows.count; ++row)
    end = std::max(end, occupy_row(rows[row], earliest));
  conflict_delay_ += end - earliest - Cycles{ceil_div(words_ - words_before, free_.size())};
  return end - 1_cycles;
}

inline Cycles BankArray::occupy_row(AddressRange row, Cycles earliest) {
  const std::uint64_t banks = free_.size();
  const std::uint64_t first = row.begin.value() / word_.count();
  const std::uint64_t words = (row.end().value() - 1) / word_.count() - first + 1;
  words_ += words;
  // A row that begins within a rotated stripe continues at another bank in the next.
  const std::uint64_t lead = rotates_ ? std::min(words, (banks - first % banks) % banks) : 0;
  const std::uint64_t rounds = (words - lead) / banks;
  const std::uint64_t remainder = (words - lead) % banks;

  Cycles end;
  if (rounds != 0) {
    occupy_all(earliest, Cycles{rounds});
    end = last_free_;
  }
  if (lead != 0) end = std::max(end, occupy_some(first, lead, earliest));
  if (remainder != 0)
    end = std::max(end, occupy_some(first + words - remainder, remainder, earliest));
  return end;
}

inline Cycles BankArray::occupy_some(std::uint64_t word, std::uint64_t count, Cycles earliest) {
  const std::uint64_t banks = free_.size();
  const Cycles start = std::max(earliest, busy_until_);
  std::uint64_t bank = (word + (rotates_ ? Random(3).at(word / banks) >> 32U : 0)) % banks;
  Cycles end;
  for (; count > 0; --count) {
    const Cycles free = std::max(free_[bank], start) + 1_cycles;
    free_[bank] = free;
    end = std::max(end, free);
    if (++bank == banks) bank = 0;
  }
  last_free_ = std::max(last_free_, end);
  return end;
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
