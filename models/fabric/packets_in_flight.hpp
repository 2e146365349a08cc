#pragma once

#include <optional>
#include <vector>

#include "models/kit/base/fifo.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

// The packets that one requester has in flight, to find those that a new one overlaps. They are
// hashed by address, so that a search costs about the same however many there are.
class PacketsInFlight {
 public:
  bool empty() const { return size_ == 0; }
  void add(const Payload& payload, AddressRange range, std::size_t output);
  // `address` is where the range began that the payload was added with.
  void remove(const Payload& payload, Address address);
  // Returns the output of the latest packet that overlaps `range`, among those that took one of
  // `count` outputs from `first` on.
  std::optional<std::size_t> latest_overlapping(AddressRange range, std::size_t first,
                                                std::size_t count) const;

 private:
  struct Entry {
    const Payload* payload;
    AddressRange range;
    std::size_t output;
    std::uint64_t serial;
  };

  std::uint64_t block_of(Address address) const { return address.value() >> block_bits_; }
  std::size_t bucket_of(std::uint64_t block) const;
  void rehash(std::size_t buckets);

  // A packet is in the bucket of the block in which it begins. No packet is longer than a block.
  std::vector<Fifo<Entry>> buckets_{1};
  std::uint64_t block_bits_ = 0;
  std::size_t size_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace millrace
