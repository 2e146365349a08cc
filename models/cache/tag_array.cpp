#include "models/cache/tag_array.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "models/kit/base/random.hpp"

namespace millrace {

TagArray::TagArray(const CacheParams& params, Bytes capacity)
    : params_(params), sets_(params.sets(capacity)) {
  params.check(capacity);
  lines_.resize(sets_ * params.ways, no_line);
  entries_.resize(lines_.size());
}

TagArray::Plan TagArray::plan(std::uint64_t line, Access access) const {
  const std::size_t first = line % sets_ * params_.ways;
  const std::span set(&lines_[first], params_.ways);
  const auto found = std::ranges::find(set, line);
  const bool is_write = access != Access::read;
  const bool hit = found != set.end();
  if (!hit && is_write && !params_.write_allocate) return {.line = line, .writes_through = true};

  const std::size_t place = hit ? first + (found - set.begin()) : victim(first);
  const Entry& entry = entries_[place];
  const std::uint64_t held = lines_[place];
  const bool keeps_writes = params_.write_policy == WritePolicy::write_back;
  return {.line = line,
          .place = place,
          .hit = hit,
          .fetches = !hit && access != Access::whole_write,
          .dirties = is_write && keeps_writes && !(hit && entry.dirty),
          .writes_through = is_write && !keeps_writes,
          .evicts = hit || held == no_line ? std::nullopt : std::optional(held),
          .writes_back = !hit && entry.dirty};
}

std::size_t TagArray::victim(std::size_t first) const {
  const std::span set(&entries_[first], params_.ways);
  const std::size_t oldest =
      first + (std::ranges::min_element(set, {}, &Entry::stamp) - set.begin());
  const bool draws = params_.replacement == Replacement::random && lines_[oldest] != no_line;
  return draws ? first + Random(0).at(accesses_) % params_.ways : oldest;
}

void TagArray::apply(const Plan& plan) {
  ++accesses_;
  if (!plan.place) return;
  Entry& entry = entries_[*plan.place];
  const bool restamps = !plan.hit || params_.replacement == Replacement::lru;
  // An entry with a later stamp is in the journal already.
  if (checkpoint_ && entry.stamp <= *checkpoint_ && (restamps || plan.dirties))
    journal_.push_back({*plan.place, lines_[*plan.place], entry});
  if (!plan.hit) {
    lines_[*plan.place] = plan.line;
    entry = {};
  }
  if (restamps) entry.stamp = accesses_;
  if (plan.dirties) entry.dirty = true;
}

void TagArray::checkpoint() {
  checkpoint_ = accesses_;
  journal_.clear();
}

void TagArray::roll_back() {
  for (; !journal_.empty(); journal_.pop_back()) {
    const auto& [place, line, entry] = journal_.back();
    lines_[place] = line;
    entries_[place] = entry;
  }
  accesses_ = *std::exchange(checkpoint_, std::nullopt);
}

std::uint64_t TagArray::dirty_lines() const {
  return std::ranges::count(entries_, true, &Entry::dirty);
}

}  // namespace millrace
