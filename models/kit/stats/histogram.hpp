#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// Records latencies in bounded memory. The mean and the maximum are exact; a percentile is a
// latency that occurred, at most 1/128 above the true one.
class LatencyHistogram {
 public:
  void add(Time latency) {
    const std::size_t index = bucket_of(latency.count());
    if (index < first_ || index >= first_ + buckets_.size()) widen_to(index);
    Bucket& bucket = buckets_[index - first_];
    ++bucket.count;
    bucket.largest = std::max(bucket.largest, latency);
    ++count_;
    sum_ += latency.count();
  }
  void merge(const LatencyHistogram& other);
  // Adds `factor` times the latencies that `later` has gained since it was `earlier`.
  void add_growth(const LatencyHistogram& later, const LatencyHistogram& earlier, double factor);

  std::uint64_t count() const { return count_; }
  double mean_ns() const;
  Time percentile(unsigned percent) const;
  Time max() const { return buckets_.empty() ? Time{} : buckets_.back().largest; }

 private:
  struct Bucket {
    std::uint64_t count = 0;
    Time largest;
  };
  static constexpr std::uint64_t precision_bits = 7;

  static std::size_t bucket_of(std::uint64_t value) {
    const std::uint64_t shift = std::bit_width(value >> (precision_bits + 1));
    return (shift << precision_bits) + (value >> shift);
  }
  void widen_to(std::size_t index);

  // Only the span of buckets in use is stored, since a large machine has thousands of histograms.
  std::vector<Bucket> buckets_;
  std::size_t first_ = 0;
  std::uint64_t count_ = 0;
  __uint128_t sum_ = 0;
};

}  // namespace millrace
