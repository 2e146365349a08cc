#include "models/kit/stats/histogram.hpp"

#include <cmath>

namespace millrace {

void LatencyHistogram::widen_to(std::size_t index) {
  if (buckets_.empty()) first_ = index;
  if (index < first_) {
    buckets_.insert(buckets_.begin(), first_ - index, Bucket{});
    first_ = index;
  }
  buckets_.resize(std::max(buckets_.size(), index - first_ + 1));
}

void LatencyHistogram::merge(const LatencyHistogram& other) {
  if (other.buckets_.empty()) return;
  widen_to(other.first_);
  widen_to(other.first_ + other.buckets_.size() - 1);
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) {
    Bucket& bucket = buckets_[other.first_ - first_ + i];
    bucket.count += other.buckets_[i].count;
    bucket.largest = std::max(bucket.largest, other.buckets_[i].largest);
  }
  count_ += other.count_;
  sum_ += other.sum_;
}

void LatencyHistogram::add_growth(const LatencyHistogram& later, const LatencyHistogram& earlier,
                                  double factor) {
  // The running count is rounded, not each bucket's, so that rare latencies keep their share.
  std::uint64_t gained = 0;
  std::uint64_t added = 0;
  for (std::size_t index = later.first_; index < later.first_ + later.buckets_.size(); ++index) {
    const Bucket& grown = later.buckets_[index - later.first_];
    const bool was_in_use =
        index >= earlier.first_ && index < earlier.first_ + earlier.buckets_.size();
    gained += grown.count - (was_in_use ? earlier.buckets_[index - earlier.first_].count : 0);
    const auto due = static_cast<std::uint64_t>(std::round(static_cast<double>(gained) * factor));
    if (due == added) continue;
    widen_to(index);
    Bucket& bucket = buckets_[index - first_];
    bucket = {bucket.count + due - added, std::max(bucket.largest, grown.largest)};
    added = due;
  }
  if (added == 0) return;
  count_ += added;
  sum_ += (later.sum_ - earlier.sum_) * added / gained;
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
