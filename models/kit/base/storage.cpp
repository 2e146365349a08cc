#include "models/kit/base/storage.hpp"

#include <algorithm>

#include "models/kit/base/random.hpp"

namespace millrace {

void SparseStorage::read(Address address, std::span<unsigned char> into) const {
  for (std::uint64_t at = address.value(); !into.empty();) {
    const std::size_t length = std::min(into.size(), page_size - at % page_size);
    if (const auto page = pages_.find(at / page_size); page != pages_.end()) {
      std::copy_n(&page->second[at % page_size], length, into.begin());
    } else {
      fill_with_noise(at, into.first(length));
    }
    into = into.subspan(length);
    at += length;
  }
}

void SparseStorage::write(Address address, std::span<const unsigned char> from) {
  for (std::uint64_t at = address.value(); !from.empty();) {
    const std::size_t length = std::min(from.size(), page_size - at % page_size);
    const auto [page, is_new] = pages_.try_emplace(at / page_size);
    if (is_new && length < page_size) fill_with_noise(at - at % page_size, page->second);
    std::copy_n(from.begin(), length, &page->second[at % page_size]);
    from = from.subspan(length);
    at += length;
  }
}

std::optional<Address> SparseStorage::first_difference(const SparseStorage& other) const {
  std::optional<Address> first;
  std::array<unsigned char, page_size> counterpart{};
  for (const auto& [one, another] : {std::pair(this, &other), std::pair(&other, this)}) {
    for (const auto& [number, page] : one->pages_) {
      const Address start{number * page_size};
      another->read(start, counterpart);
      const Bytes equal(std::ranges::mismatch(page, counterpart).in1 - page.begin());
      if (equal.count() < page_size && (!first || start + equal < *first)) first = start + equal;
    }
  }
  return first;
}

void SparseStorage::fill_with_noise(std::uint64_t address, std::span<unsigned char> into) const {
  const Random noise(Random(seed_).at(0));
  std::uint64_t word = noise.at(address / 8);
  for (unsigned char& byte : into) {
    if (address % 8 == 0) word = noise.at(address / 8);
    byte = static_cast<unsigned char>(word >> (address++ % 8 * 8));
  }
}

}  // namespace millrace
