#include "sim/soc/sampler.hpp"

namespace millrace {

Sampler::Sampler(std::vector<Tap> taps, TimeWindow window)
    : taps_(std::move(taps)), window_(window), due_(window.from) {
  for (const Tap& tap : taps_) samples_.series.push_back({tap.name, tap.link, tap.peak_gb_s});
}

void Sampler::reach(Time time) {
  while (due_ <= time && due_ != Time::max()) {
    take(due_);
    if (samples_.times.size() > most_intervals) {
      samples_.halve();
      interval_ = interval_ * 2;
    }
    due_ = due_ == window_.until ? Time::max() : due_ + std::min(interval_, window_.until - due_);
  }
}

Samples Sampler::finish(Time end) {
  reach(end);
  const std::vector<Time>& times = samples_.times;
  if (end <= window_.until) {
    while (!times.empty() && times.back() >= end) drop_last();
    if (!times.empty()) take(end);
  }
  // A sliver of an interval would show one packet as a spike.
  if (times.size() > 2 && (times.back() - times[times.size() - 2]) * 2 < interval_) {
    samples_.times.erase(times.end() - 2);
    for (Series& series : samples_.series) series.samples.erase(series.samples.end() - 2);
  }
  return std::move(samples_);
}

void Sampler::take(Time time) {
  samples_.times.push_back(time);
  for (std::size_t i = 0; i < taps_.size(); ++i) {
    Sample& sample = samples_.series[i].samples.emplace_back();
    for (const Traffic* source : taps_[i].sources) {
      sample.read += source->reads.bytes;
      sample.written += source->writes.bytes;
      sample.in_flight += source->in_flight();
    }
  }
}

void Sampler::drop_last() {
  samples_.times.pop_back();
  for (Series& series : samples_.series) series.samples.pop_back();
}

}  // namespace millrace
