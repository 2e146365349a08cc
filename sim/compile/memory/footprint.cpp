#include "sim/compile/memory/footprint.hpp"

#include <algorithm>
#include <numeric>

namespace millrace {

Bytes Footprint::sum_of(const ByRole& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Bytes{});
}

void Footprint::add(const Tensor& tensor, Bytes room) {
  constexpr std::ptrdiff_t most_named = 3;
  live_[index_of(tensor)] += room;
  if (sum_of(live_) > total()) peak_ = live_;

  const auto place = std::ranges::upper_bound(largest_, tensor.size(), std::greater{}, &Part::size);
  if (place - largest_.begin() == most_named) return;
  if (std::ranges::count(largest_, tensor.name, &Part::name) != 0) return;
  largest_.insert(place, {tensor.name, tensor.size()});
  if (std::ssize(largest_) > most_named) largest_.pop_back();
}

}  // namespace millrace
