#include "sim/compile/repeats/stretch_finder.hpp"

#include <algorithm>

#include "sim/compile/repeats/digest.hpp"

namespace millrace {
namespace {

struct Repetition {
  std::size_t period = 0, length = 0;
};

// Finds the period with which `items` repeats for longest from its start, and of those the
// shortest. The first period is compared by its `forms`.
Repetition longest_repetition(std::span<const std::uint64_t> items,
                              std::span<const std::uint64_t> forms) {
  // This bounds the search where a sequence has many near repeats.
  constexpr int most_comparisons = 64;
  const std::size_t longest_period = items.size() / StretchFinder::fewest_periods;
  Repetition best;
  int comparisons = 0;
  for (std::size_t period = 1; period <= longest_period && best.length < items.size(); ++period) {
    // Only a period that holds at this item can be long enough, and beat the best.
    const std::size_t decisive = std::max(best.length, period * StretchFinder::fewest_periods - 1);
    if (forms[period] != forms[0] || items[decisive] != items[decisive - period]) continue;
    // The item that ended the best so far is an odd one, and must come again.
    if (const std::size_t odd = best.length;
        odd >= period && odd + period <= decisive && items[odd] != items[odd + period])
      continue;
    const std::size_t length =
        std::ranges::mismatch(items.subspan(2 * period), items.subspan(period)).in1 - items.begin();
    if (length > decisive && std::ranges::equal(forms.first(period), forms.subspan(period, period)))
      best = {period, length};
    if (++comparisons == most_comparisons) break;
  }
  return best;
}

}  // namespace

std::span<const std::uint64_t> StretchFinder::within(std::size_t enclosing, std::uint64_t position,
                                                     std::span<const std::uint64_t> future) const {
  return enclosing == 0 ? future : future.first(stretches_[enclosing - 1].next_mark - position);
}

std::optional<PeriodMark> StretchFinder::next_mark(std::uint64_t position,
                                                   std::span<const std::uint64_t> future,
                                                   std::span<const std::uint64_t> forms) {
  if (!stretches_.empty() && stretches_.back().next_mark == position) return mark(position, future);
  const std::span<const std::uint64_t> items = within(stretches_.size(), position, future);
  if (items.size() < fewest_items_) return std::nullopt;
  const auto [period, length] = longest_repetition(items, forms);
  if (period == 0 || length < fewest_items_) return std::nullopt;
  const auto pattern = items.subspan(period, period);
  Digest digest;
  for (const std::uint64_t item : pattern) digest << item;
  stretches_.push_back(
      {{pattern.begin(), pattern.end()}, digest.value(), position, position + length, position});
  return mark(position, future);
}

PeriodMark StretchFinder::mark(std::uint64_t position, std::span<const std::uint64_t> future) {
  const std::span<const std::uint64_t> items = within(stretches_.size() - 1, position, future);
  auto& [pattern, digest, start, matched, next_mark] = stretches_.back();
  // More of the sequence may have become known since the last mark.
  while (matched - position < items.size() &&
         items[matched - position] == pattern[(matched - start) % pattern.size()])
    ++matched;
  const PeriodMark made{.begins_stretch = position == start,
                        .left = (matched - position) / pattern.size(),
                        .pattern = digest};
  next_mark = position + pattern.size();
  if (made.left == 0) stretches_.pop_back();
  return made;
}

std::uint64_t StretchFinder::leave_out(std::uint64_t periods) {
  stretches_.back().next_mark += (periods - 1) * period();
  return periods * period();
}

}  // namespace millrace
