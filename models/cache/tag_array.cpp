#include "models/cache/tag_array.hpp"

#include <algorithm>
#include <span>

#include "models/kit/base/random.hpp"

namespace millrace {

TagArray::TagArray(const CacheParams& params, Bytes capacity)
    : params_(params), sets_(params.sets(capacity)) {
  params.check(capacity);
  entries_.resize(sets_ * params.ways);
}

TagArray::Plan TagArray::plan(std::uint64_t line, Access access) const {
  const std::size_t first = line % sets_ * params_.ways;
  const std::span set(&entries_[first], params_.ways);
  const auto found = std::ranges::find(set, line, &Entry::line);
  const bool is_write = access != Access::read;
  const bool hit = found != set.end();
  if (!hit && is_write && !params_.write_allocate) return {.line = line, .writes_through = true};

  const std::size_t place = hit ? first + (found - set.begin()) : victim(first);
  const Entry& entry = entries_[place];
  const bool keeps_writes = params_.write_policy == WritePolicy::write_back;
  return {.line = line,
          .place = place,
          .hit = hit,
          .fetches = !hit && access != Access::whole_write,
          .dirties = is_write && keeps_writes && !(hit && entry.dirty),
          .writes_through = is_write && !keeps_writes,
          .evicts = hit || entry.line == no_line ? std::nullopt : std::optional(entry.line),
          .writes_back = !hit && entry.dirty};
}

std::size_t TagArray::victim(std::size_t first) const {
  const std::span set(&entries_[first], params_.ways);
  const auto oldest = std::ranges::min_element(set, {}, &Entry::stamp);
  const bool draws = params_.replacement == Replacement::random && oldest->line != no_line;
  return first + (draws ? Random(0).at(accesses_) % params_.ways : oldest - set.begin());
}

void TagArray::apply(const Plan& plan) {
  ++accesses_;
  if (!plan.place) return;
  Entry& entry = entries_[*plan.place];
  if (!plan.hit) entry = {.line = plan.line};
  if (!plan.hit || params_.replacement == Replacement::lru) entry.stamp = accesses_;
  if (plan.dirties) entry.dirty = true;
}

std::uint64_t TagArray::dirty_lines() const {
  return std::ranges::count(entries_, true, &Entry::dirty);
}

}  // namespace millrace
