#include "sim/runtime/fast_forward/ledger.hpp"

#include <algorithm>

#include "models/kit/event/timed_event.hpp"
#include "sim/soc/recorder.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

void Ledger::count(const Credit& credit, const Tally& sample_end) {
  count_time(credit.time, credit.tally(soc_.memory_map(), sample_end));
  path_.add(credit.path());
  progress_ += credit.demand.progress;
}

void Ledger::jump(const Credit& credit) {
  jumps_.emplace_back(now(), jumped() + credit.time);
  count(credit, credit.window.last->tally);
}

void Ledger::jump(Time time, Cause cause) {
  jumps_.emplace_back(now(), jumped() + time);
  const Tally so_far = read_tally(soc_, now());
  Tally idle = emptied(so_far);
  for (Tally::Block& unit : idle.units) unit.time.idle = time;
  for (std::size_t i = 0; i < idle.channels.size(); ++i)
    idle.channels[i].refreshes =
        scale_down(so_far.channels[i].refreshes, time.count(), now().count());
  count_time(time, idle);
  path_.add(cause, time.real());
}

Time Ledger::jumped_since(Time time) const {
  const auto later = std::ranges::upper_bound(jumps_, time, {}, &std::pair<Time, Time>::first);
  return jumped() - (later == jumps_.begin() ? Time{} : std::prev(later)->second);
}

Tally Ledger::tally(Time kernel_time) const {
  Tally all = read_tally(soc_, kernel_time);
  if (tally_) merge(all, *tally_);
  return all;
}

void Ledger::count_time(Time time, const Tally& tally) {
  const Time from = now() + time_;
  if (recorder_ != nullptr) recorder_->leave_out({from, from + time}, traffic_by_tap(soc_, tally));
  if (tally_) {
    merge(*tally_, tally);
  } else {
    tally_ = tally;
  }
  time_ += time;
}

}  // namespace millrace
