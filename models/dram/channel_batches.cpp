// A burst batch is a run of one packet's bursts to open rows. If only row hits wait before it, and
// it keeps the data pins busy, then the scheduler could find no faster or older choice. So its
// column commands are booked at once, ahead of time, with no pick and no queue entry.

#include <algorithm>
#include <set>

#include "models/dram/channel_picker.hpp"

namespace millrace::dram {
namespace {

// This limits how far a booking runs past what the queue could have held.
constexpr std::uint32_t longest_batch = 8;

}  // namespace

Tick Channel::batch_spacing() const {
  const DramPolicyParams& policy = params_->controller;
  if (!policy.units || policy.page_policy != DramPolicyParams::PagePolicy::open ||
      policy.scheduler != DramPolicyParams::Scheduler::fr_fcfs) {
    return 0;
  }
  // If a batch feeds every pseudo-channel, a gap only lets one of them catch up with another.
  // Otherwise a later batch could have used the gap.
  std::set<std::uint64_t> buses_fed;
  for (std::uint64_t burst = 0; burst < std::min<std::uint64_t>(longest_batch, map_->stripe());
       ++burst) {
    buses_fed.insert(map_->locate(burst).bank / (params_->ranks * params_->banks_per_rank()));
  }
  // Bursts that stay in one bank leave such gaps all the time.
  if (params_->timing.ccd_l > params_->timing.burst &&
      map_->locate(0).bank == map_->locate(buses_fed.size()).bank) {
    return 0;
  }
  const Tick spacing = to_ticks(params_->timing.burst * buses_fed.size()) /
                       static_cast<Tick>(params_->pseudo_channels);

  // The second half of an activate must fit between the columns before its deadline.
  const TimingRules& rules = device_.rules();
  const Tick pair = rising_edge(rules.column_length) + rising_edge(rules.activate_length);
  const bool fits =
      params_->pseudo_channels == 1 && pair <= std::min(spacing, rules.second_activate_within);
  return rules.second_activate_within == 0 || fits ? spacing : 0;
}

[[gnu::flatten, gnu::noinline]] std::uint32_t Channel::book_batch(const Segment& segment, Tick at) {
  const Direction direction = segment.direction;
  std::uint32_t bursts = std::min(segment.bursts, longest_batch);
  if (direction == writing && !covers_accesses(segment, bursts)) return 0;
  booked_direction_ = direction;
  turn_to(direction);
  replan_from(at + 1);
  if (queue_.waiting(direction) != 0 && !book_waiting_hits()) return 0;

  const bool others_wait = queue_.waiting(opposite(direction)) != 0;
  const std::size_t capacity = capacity_[direction];
  Tick data_end = 0;
  for (std::uint32_t count = 0; count < bursts; ++count) {
    const DramLocation where = locator_.locate(segment.first_burst + count);
    const Tick column = rising_edge(
        latest(now_, device_.column_bus_free(), device_.earliest_column(where.bank, direction)));
    if (queue_.served_row(where.bank) != where.row || !may_book_at(column) ||
        (others_wait && queue_.list(where.bank, opposite(direction)).head != no_slot)) {
      bursts = count;
      break;
    }
    const Tick entered = booked_.size() < capacity ? at : booked_[booked_.size() - capacity];
    stats_.queued[direction] += column - entered;
    booked_.push(column);
    data_end = device_.column(where.bank, direction, column);
    if (*log_) {
      log(direction == reading ? DramCommand::Kind::read : DramCommand::Kind::write, column,
          where.bank, where.row, where.column);
    }
  }
  if (bursts == 0) return 0;
  stats_.wanted += wanted_of(segment, bursts);
  stats_.bursts[direction] += bursts;
  stats_.row_hits += bursts;
  pins_.stream(bursts);
  if (direction == writing) writes_entered_ += bursts;
  if (others_wait) passed_ += bursts;
  served_->push_back({segment.tag, bursts, data_end});
  return bursts;
}

bool Channel::may_book_at(Tick at) const {
  const Tick full_rate =
      batch_spacing_ +
      (booked_.empty() ? std::max(now_, device_.column_bus_free()) - 1 : booked_.back());
  return at <= full_rate && at < refresh_due_ && !device_.needs_clock_sync(at);
}

[[gnu::flatten, gnu::noinline]] bool Channel::book_waiting_hits() {
  while (queue_.waiting(direction_) != 0) {
    const Plan hit = choose_command();
    ++stats_.decisions;
    if (!may_book_at(hit.at)) return false;
    booked_.push(hit.at);
    serve(take_hit(hit.bank, hit.at), hit.at);
  }
  return true;
}

// On a shared bus, a row command must fit between the booked columns.
Channel::Plan Channel::around_booked(const Plan& command) const {
  const TimingRules& rules = device_.rules();
  if (!rules.shared_bus || command.step <= Step::hit_column || command.at == never) return command;
  const Tick length = command.step == Step::precharge      ? rules.precharge_length
                      : command.step == Step::refresh_bank ? rules.refresh_length
                                                           : rules.activate_length;
  for (std::size_t index = 0; index < booked_.size() && booked_[index] < command.at + length;
       ++index) {
    const Tick bus_free = booked_[index] + rules.column_length;
    if (bus_free > command.at) return {bus_free};
  }
  return command;
}

}  // namespace millrace::dram
