#include "sim/result/recording.hpp"

#include <algorithm>

namespace millrace {
namespace {

template <class Item>
void keep_every_other(std::vector<Item>& items) {
  if (items.size() <= 2) return;
  const Item last = items.back();
  const std::size_t kept = (items.size() + 1) / 2;
  for (std::size_t i = 1; i < kept; ++i) items[i] = items[2 * i];
  items.resize(kept);
  items.back() = last;
}

}  // namespace

bool Series::is_used() const {
  return std::ranges::any_of(samples, [this](const Sample& sample) {
    const Sample& first = samples.front();
    return sample.in_flight != 0 || sample.read != first.read || sample.written != first.written;
  });
}

void Samples::halve() {
  keep_every_other(times);
  for (Series& each : series) keep_every_other(each.samples);
}

}  // namespace millrace
