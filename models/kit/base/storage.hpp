#pragma once

#include <array>
#include <optional>
#include <span>
#include <unordered_map>

#include "models/kit/base/units.hpp"

namespace millrace {

// A memory's contents. Only written pages take room. The rest reads as noise that depends on the
// seed and the address, so that a byte fetched from the wrong place shows.
class SparseStorage {
 public:
  explicit SparseStorage(std::uint64_t seed = 0) : seed_(seed) {}

  void read(Address address, std::span<unsigned char> into) const;
  void write(Address address, std::span<const unsigned char> from);
  // The lowest address at which this storage and `other` differ. Both must have the same seed.
  std::optional<Address> first_difference(const SparseStorage& other) const;

 private:
  static constexpr std::size_t page_size = 512;

  void fill_with_noise(std::uint64_t address, std::span<unsigned char> into) const;

  std::uint64_t seed_;
  std::unordered_map<std::uint64_t, std::array<unsigned char, page_size>> pages_;
};

}  // namespace millrace
