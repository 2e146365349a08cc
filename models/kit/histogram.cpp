#include "models/kit/histogram.hpp"

namespace millrace {

void LatencyHistogram::merge(const LatencyHistogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) {
    buckets_[i].count += other.buckets_[i].count;
    buckets_[i].largest = std::max(buckets_[i].largest, other.buckets_[i].largest);
  }
  count_ += other.count_;
  sum_ += other.sum_;
}

double LatencyHistogram::mean_ns() const {
  return count_ == 0 ? 0.0 : static_cast<double>(sum_) / static_cast<double>(count_) / 1e3;
}

Time LatencyHistogram::percentile(unsigned percent) const {
  const std::uint64_t rank = std::max<std::uint64_t>(1, scale_up(count_, percent, 100));
  std::uint64_t seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += bucket.count;
    if (seen >= rank) return bucket.largest;
  }
  return Time{};
}

}  // namespace millrace
