#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "models/dram/dram_params.hpp"

namespace millrace::dram {

// A set of a channel's banks. Unlike std::bitset it exposes its words, for fast scans.
struct BankSet {
  static constexpr std::uint32_t word_bits = 64;

  bool has(std::uint32_t bank) const { return (words[bank / word_bits] & bit(bank)) != 0; }
  void add(std::uint32_t bank) { words[bank / word_bits] |= bit(bank); }
  void remove(std::uint32_t bank) { words[bank / word_bits] &= ~bit(bank); }
  void set(std::uint32_t bank, bool member) { member ? add(bank) : remove(bank); }
  bool empty() const { return (words[0] | words[1] | words[2] | words[3]) == 0; }

  static std::uint64_t bit(std::uint32_t bank) { return std::uint64_t{1} << (bank % word_bits); }
  // Visits the banks whose bits are set in `members`, which stands for one of the words.
  template <class Visit>
  static void for_each(std::size_t word, std::uint64_t members, Visit visit) {
    for (; members != 0; members &= members - 1) {
      visit(static_cast<std::uint32_t>(word * word_bits + std::countr_zero(members)));
    }
  }

  std::array<std::uint64_t, 4> words{};
  static_assert(std::uint64_t{4} * word_bits == DramParams::most_banks_per_channel);
};

}  // namespace millrace::dram
