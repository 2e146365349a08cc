#include "models/cache/tag_array.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "models/kit/base/random.hpp"

namespace millrace {
namespace {

TagArray::Sectors sectors_between(std::uint64_t first, std::uint64_t end) {
  return static_cast<TagArray::Sectors>(first < end ? (1U << end) - (1U << first) : 0);
}

}  // namespace

TagArray::TagArray(const CacheParams& params, Bytes capacity)
    : params_(params),
      line_bits_(std::countr_zero(params.line.count())),
      sector_bits_(line_bits_ - std::countr_zero(params.sectors)),
      sets_(params.sets(capacity) / params.partitions) {
  params.check(capacity);
  lines_.resize(params.sets(capacity) * params.ways, no_line);
  entries_.resize(lines_.size());
}

AddressRange TagArray::span_of(std::uint64_t line, Sectors sectors) const {
  const std::uint64_t first = std::countr_zero(sectors);
  const std::uint64_t end = std::bit_width(sectors);
  return {start_of(line) + Bytes{first << sector_bits_}, Bytes{(end - first) << sector_bits_}};
}

// Each run of as many pages as there are partitions has one page in each, in an order that no
// stride keeps in step with.
std::size_t TagArray::home_of(std::uint64_t line) const {
  if (params_.partitions == 1) return 0;
  const std::uint64_t page = start_of(line).value() / (4_KiB).count();
  return (page + (Random(1).at(page / params_.partitions) >> 32U)) % params_.partitions;
}

std::size_t TagArray::first_of_set(std::uint64_t line, std::size_t partition) const {
  const std::uint64_t turn = params_.hash ? Random(2).at(line / sets_) >> 32U : 0;
  return (partition * sets_ + (line + turn) % sets_) * params_.ways;
}

TagArray::Access TagArray::access(std::uint64_t line, AddressRange request, bool is_write,
                                  WayRange ways) const {
  const Address from = std::max(request.begin, start_of(line));
  const Address to = std::min(request.end(), start_of(line + 1));
  const std::uint64_t first = (from - start_of(line)).count();
  const std::uint64_t end = (to - start_of(line)).count();
  const auto rounded_up = [this](std::uint64_t offset) {
    return (offset + (1U << sector_bits_) - 1) >> sector_bits_;
  };
  return {line,
          is_write,
          {from, to - from},
          sectors_between(first >> sector_bits_, rounded_up(end)),
          is_write ? sectors_between(rounded_up(first), end >> sector_bits_) : Sectors{},
          ways};
}

TagArray::Plan TagArray::plan(const Access& access, std::size_t partition) const {
  const std::size_t first = first_of_set(access.line, partition);
  const std::span set(&lines_[first], params_.ways);
  // A large cache's tags do not fit the host's caches, so both tables are asked for at once.
  for (std::size_t way = 0; way < std::min<std::size_t>(params_.ways, 16); way += 4)
    __builtin_prefetch(&entries_[first + way]);
  const auto found = std::ranges::find(set, access.line);
  const bool has_line = found != set.end();
  if (!has_line && access.is_write && !params_.write_allocate)
    return {.line = access.line, .writes_through = true};

  const std::size_t place = has_line ? first + (found - set.begin()) : victim(first, access.ways);
  const Entry& entry = entries_[place];
  const std::uint64_t held = lines_[place];
  const bool keeps_write = access.is_write && params_.write_policy == WritePolicy::write_back;
  const auto lacking =
      static_cast<Sectors>(access.touched & ~access.overwritten & ~(has_line ? entry.valid : 0U));
  return {.line = access.line,
          .place = place,
          .has_line = has_line,
          .hit = has_line && lacking == 0,
          .touched = access.touched,
          .fetches = lacking,
          .keeps_write = keeps_write,
          .dirties = keeps_write && (!has_line || entry.dirty == 0),
          .writes_through = access.is_write && !keeps_write,
          .evicts = has_line || held == no_line ? std::nullopt : std::optional(held),
          .writes_back = has_line ? Sectors{} : entry.dirty};
}

std::size_t TagArray::victim(std::size_t first, WayRange ways) const {
  first += ways.first;
  const std::span set(&entries_[first], ways.count != 0 ? ways.count : params_.ways);
  const std::size_t oldest =
      first + (std::ranges::min_element(set, {}, &Entry::stamp) - set.begin());
  const bool draws = params_.replacement == Replacement::random && lines_[oldest] != no_line;
  return draws ? first + Random(0).at(accesses_) % set.size() : oldest;
}

void TagArray::apply(const Plan& plan) {
  ++accesses_;
  if (!plan.place) return;
  Entry& entry = entries_[*plan.place];
  // An entry with a later stamp is in the journal already.
  if (checkpoint_ && entry.stamp <= *checkpoint_)
    journal_.push_back({*plan.place, lines_[*plan.place], entry});
  if (!plan.has_line) {
    lines_[*plan.place] = plan.line;
    entry = {};
  }
  if (!plan.has_line || params_.replacement == Replacement::lru) entry.stamp = accesses_;
  entry.valid |= plan.touched;
  if (plan.keeps_write) entry.dirty |= plan.touched;
}

void TagArray::drop_copies(std::uint64_t line) {
  const std::size_t home = home_of(line);
  for (std::size_t partition = 0; partition < params_.partitions; ++partition) {
    if (partition == home) continue;
    const std::size_t first = first_of_set(line, partition);
    const std::span set(&lines_[first], params_.ways);
    const auto found = std::ranges::find(set, line);
    if (found == set.end()) continue;
    const std::size_t place = first + (found - set.begin());
    if (checkpoint_) journal_.push_back({place, line, entries_[place]});
    lines_[place] = no_line;
    entries_[place] = {};
  }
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
  return std::ranges::count_if(entries_, [](const Entry& entry) { return entry.dirty != 0; });
}

}  // namespace millrace
