#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "models/dram/dram_params.hpp"

namespace millrace {

// Where a burst lives. Banks are numbered through the channel: by pseudo-channel, then rank, then
// bank group. Columns count bursts.
struct DramLocation {
  std::uint32_t channel, bank, row, column;

  auto operator<=>(const DramLocation&) const = default;
  // Whether `other` has the same bank, row and column, in any channel.
  bool is_alike(const DramLocation& other) const {
    return bank == other.bank && row == other.row && column == other.column;
  }
  DramLocation operator^(const DramLocation& other) const {
    return {channel ^ other.channel, bank ^ other.bank, row ^ other.row, column ^ other.column};
  }
};

// Reads a burst's number (its address over the burst size) as digits of mixed radix, so that no
// count has to be a power of two. Every step can be undone, hence the map is one-to-one.
class AddressMap {
 public:
  // Throws a ParameterError for a bad `mapping` or `hash`.
  explicit AddressMap(const DramParams& params);

  DramLocation locate(std::uint64_t burst) const {
    return tables_.empty() ? compute(burst) : look_up(burst);
  }
  // An aligned run of this many bursts lies in one channel.
  std::uint64_t stripe() const { return stripe_; }

 private:
  friend class Locator;
  enum Field : std::uint8_t { channel, pseudo_channel, rank, bank_group, bank, row, column };
  static constexpr std::size_t field_count = 7;
  using Values = std::array<std::uint64_t, field_count>;

  struct Digit {
    Field field;
    std::uint64_t radix;
    std::uint64_t place;   // the digit's place value in the burst's number
    std::uint64_t weight;  // the digit's place value in its field
  };
  struct BitTerm {
    unsigned target;
    std::uint64_t sources;
  };
  // Describes a field of three values that lies in two separate address bits. Where both are set,
  // the lower one moves to the top of the address, into the quarter that the capacity leaves
  // unused.
  struct SplitThree {
    std::uint64_t low = 0, high = 0;  // the masks of the two bits
  };
  struct FieldTerm {
    Field target, source;
  };
  // Neighbouring digits that the hash `auto` permutes as one number, by all that lies above them.
  struct Span {
    std::uint64_t place, radix;
  };

  static Field field_named(const std::string& name, const char* key);
  void add_digits(const DramParams& params);
  void check_split_three(const Digit& low);
  void add_term(const std::string& term, const DramParams& params);
  void add_bit_term(const std::vector<std::string>& bits, const DramParams& params);
  void add_spans();
  void find_stripe();
  void find_columns_in_a_row();
  void tabulate();

  DramLocation compute(std::uint64_t burst) const;
  // With powers of two throughout, the map is linear in the bits of the burst's number, so it is
  // the XOR of one table entry for each byte.
  DramLocation look_up(std::uint64_t burst) const {
    DramLocation sum{};
    for (const auto& table : tables_) {
      sum = sum ^ table[burst & 0xFFU];
      burst >>= 8U;
    }
    return sum;
  }

  Values counts_;
  std::vector<Digit> digits_;
  std::vector<BitTerm> bit_terms_;
  std::vector<FieldTerm> field_terms_;
  std::vector<Span> spans_;
  SplitThree three_;
  std::uint64_t bursts_;
  std::uint64_t stripe_;
  // Within an aligned run of this many bursts, a power of two, the column counts up and no other
  // field changes.
  std::uint64_t columns_in_a_row_ = 1;
  std::vector<std::array<DramLocation, 256>> tables_;
};

// Gives the same locations as its map, but faster when a burst lies near the previous one.
class Locator {
 public:
  explicit Locator(const AddressMap& map)
      : map_(&map), lowest_byte_(map.tables_.empty() ? nullptr : map.tables_[0].data()) {}

  DramLocation locate(std::uint64_t burst) {
    if (lowest_byte_ == nullptr) return compute(burst);
    if (const std::uint64_t block = burst & ~std::uint64_t{0xFF}; block != block_) {
      block_ = block;
      of_block_ = map_->look_up(block);
    }
    return of_block_ ^ lowest_byte_[burst & 0xFFU];
  }

 private:
  DramLocation compute(std::uint64_t burst) {
    const std::uint64_t offset = burst & (map_->columns_in_a_row_ - 1);
    if (burst - offset != block_) {
      block_ = burst - offset;
      of_block_ = map_->compute(block_);
    }
    DramLocation place = of_block_;
    place.column += static_cast<std::uint32_t>(offset);
    return place;
  }

  const AddressMap* map_;
  const DramLocation* lowest_byte_;
  std::uint64_t block_ = 0;  // Every map puts burst 0 at location 0.
  DramLocation of_block_{};
};

}  // namespace millrace
