#include "models/fabric/packets_in_flight.hpp"

#include <bit>
#include <utility>

#include "models/kit/base/random.hpp"

namespace millrace {

void PacketsInFlight::add(const Payload& payload, AddressRange range, std::size_t output) {
  // A requester of ordinary depth keeps a single bucket, which is the cheapest to scan.
  constexpr std::size_t most_in_a_bucket = 64;
  if (const std::uint64_t bits = std::bit_width(range.size.count() - 1); bits > block_bits_) {
    block_bits_ = bits;
    rehash(buckets_.size());
  }
  if (++size_ > most_in_a_bucket * buckets_.size()) rehash(16 * buckets_.size());
  buckets_[bucket_of(block_of(range.begin))].emplace(&payload, range, output, ++added_);
}

// Responses come roughly in order, so the packet is near the front.
void PacketsInFlight::remove(const Payload& payload, Address address) {
  Fifo<Entry>& bucket = buckets_[bucket_of(block_of(address))];
  std::size_t place = 0;
  while (bucket[place].payload != &payload) ++place;
  bucket[place] = bucket.front();
  bucket.pop();
  --size_;
}

std::optional<std::size_t> PacketsInFlight::latest_overlapping(AddressRange range,
                                                               std::size_t first,
                                                               std::size_t count) const {
  const Entry* latest = nullptr;
  const auto search = [&](const Fifo<Entry>& bucket) {
    for (std::size_t place = 0; place < bucket.size(); ++place) {
      const Entry& entry = bucket[place];
      if (entry.range.overlaps(range) && entry.output - first < count &&
          (latest == nullptr || entry.serial > latest->serial)) {
        latest = &entry;
      }
    }
  };
  // A packet that begins in the block before the range can reach into it.
  const std::uint64_t before = block_of(range.begin) - 1;
  const std::uint64_t blocks = block_of(range.begin + (range.size - 1_B)) - before + 1;
  if (blocks >= buckets_.size()) {
    for (const Fifo<Entry>& bucket : buckets_) search(bucket);
  } else {
    for (std::uint64_t i = 0; i < blocks; ++i) search(buckets_[bucket_of(before + i)]);
  }
  return latest != nullptr ? std::optional(latest->output) : std::nullopt;
}

std::size_t PacketsInFlight::bucket_of(std::uint64_t block) const {
  return buckets_.size() == 1 ? 0 : Random(0).at(block) & (buckets_.size() - 1);
}

void PacketsInFlight::rehash(std::size_t buckets) {
  for (Fifo<Entry>& bucket : std::exchange(buckets_, std::vector<Fifo<Entry>>(buckets))) {
    while (!bucket.empty()) {
      const Entry entry = bucket.pop();
      buckets_[bucket_of(block_of(entry.range.begin))].push(entry);
    }
  }
}

}  // namespace millrace
