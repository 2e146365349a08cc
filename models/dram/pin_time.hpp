#pragma once

#include <algorithm>

#include "models/dram/dram_causes.hpp"
#include "models/dram/tick.hpp"
#include "models/kit/stats/time_by_cause.hpp"

namespace millrace::dram {

// What channels spent their time on while they had work, in ticks: moving data, or leaving the
// data pins idle for one of three reasons.
struct PinTime {
  double moving = 0, opening_rows = 0, refreshing = 0, turning = 0;

  void add_between(const PinTime& earlier, const PinTime& later) {
    moving += later.moving - earlier.moving;
    opening_rows += later.opening_rows - earlier.opening_rows;
    refreshing += later.refreshing - earlier.refreshing;
    turning += later.turning - earlier.turning;
  }

  // Splits `time` in the proportions of the pins' use since `earlier`, and calls take(cause, part)
  // for each part.
  template <class Take>
  void apportion(const PinTime& earlier, double time, Take take) const {
    const double rows = opening_rows - earlier.opening_rows;
    const double refresh = refreshing - earlier.refreshing;
    const double turns = turning - earlier.turning;
    const double whole = moving - earlier.moving + rows + refresh + turns;
    const double scale = whole > 0 ? time / whole : 0;
    take(cause::dram_bandwidth, time - (rows + refresh + turns) * scale);
    take(cause::dram_row_conflicts, rows * scale);
    take(cause::dram_refresh, refresh * scale);
    take(cause::dram_turnarounds, turns * scale);
  }
};

// Adds one channel's time to a PinTime. A gap before a column command is charged to what that
// command had to wait for.
class PinMonitor {
 public:
  // `burst` is the time for which one burst keeps the channel's pins busy.
  PinMonitor(PinTime& time, double burst) : time_(&time), burst_(burst) {}

  void represent(std::uint32_t channels) { channels_ = channels; }
  bool is_booked_at(Tick at) const { return busy_until_ > static_cast<double>(at); }
  void work_arrives(Tick at) { busy_until_ = std::max(busy_until_, static_cast<double>(at)); }
  void refreshes_until(Tick end) { refreshed_ = static_cast<double>(end); }
  void column(Tick tick, Direction direction, bool opened_its_row) {
    const auto at = static_cast<double>(tick);
    if (at > busy_until_) {
      const double refresh = std::clamp(refreshed_ - busy_until_, 0.0, at - busy_until_);
      time_->refreshing += refresh * channels_;
      (direction != direction_ ? time_->turning
       : opened_its_row        ? time_->opening_rows
                               : time_->moving) += (at - busy_until_ - refresh) * channels_;
      busy_until_ = at;
    }
    direction_ = direction;
    stream(1);
  }
  // Records bursts that follow without a gap.
  void stream(std::uint32_t bursts) {
    time_->moving += burst_ * bursts * channels_;
    busy_until_ += burst_ * bursts;
  }

 private:
  PinTime* time_;
  double burst_;
  double channels_ = 1;
  double busy_until_ = 0, refreshed_ = 0;
  Direction direction_ = reading;
};

}  // namespace millrace::dram
