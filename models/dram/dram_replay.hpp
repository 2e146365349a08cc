#pragma once

#include <optional>

#include "models/dram/dram_system.hpp"
#include "models/kit/base/slots.hpp"
#include "models/kit/stats/traffic.hpp"

namespace millrace {

// Offers requests straight to the channels, in order, without the kernel. A request that is
// refused blocks all later ones.
class DramReplay {
 public:
  // At most one request a cycle enters for each pseudo-channel.
  explicit DramReplay(const DramParams& params)
      : DramReplay(params, params.channels * params.pseudo_channels) {}
  DramReplay(const DramParams& params, std::uint64_t entries_per_cycle)
      : system_(params), entries_per_cycle_(entries_per_cycle), pacing_seen_(params.channels) {}

  // `range` must be non-empty, lie within the memory and have fewer than 2^32 bursts. Without a
  // time stamp, a request is offered as soon as the one before it has entered.
  void offer(AddressRange range, bool is_write, const std::optional<Cycles>& stamp);
  // Serves what the channels can by `time`, or by the last request's entry if that is later. It
  // changes no outcome, provided that the next request comes no earlier.
  void catch_up(Time time);
  // Serves all that is left. Returns the end of the last response.
  Time finish();

  DramSystem& system() { return system_; }
  // When the last request entered.
  Time time() const { return system_.params().tck * dram::to_cycles(now_).count(); }
  // How long requests waited for room.
  Time blocked() const { return system_.params().tck * dram::to_cycles(blocked_).count(); }
  // Splits the replay's time by cause. Call it after finish().
  TimeByCause waits() const;
  // Latencies count from the offer.
  const Traffic& traffic() const { return traffic_; }

 private:
  struct Pending {
    Time offered;
    Bytes length;
    bool is_write;
    dram::Progress progress;
  };

  // Returns a channel, after advancing it to `paced_until_`.
  dram::Channel& past_pacing(std::size_t index);
  void enter(dram::Channel& channel, dram::Segment& segment);
  void count_served();

  DramSystem system_;
  std::uint64_t entries_per_cycle_;
  dram::Tick now_ = 0;
  dram::Tick blocked_ = 0;
  std::uint64_t entered_now_ = 0;
  Slots<Pending> pending_;
  Traffic traffic_;
  Time end_;
  // This is when a request last waited for its time stamp. No earlier wait delayed the end.
  dram::Tick paced_until_ = 0;
  dram::PinTime pins_when_paced_;
  std::vector<dram::Tick> pacing_seen_;  // the `paced_until_` that each channel last saw
};

}  // namespace millrace
