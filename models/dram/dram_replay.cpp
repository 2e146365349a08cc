#include "models/dram/dram_replay.hpp"

#include <stdexcept>
#include <utility>

namespace millrace {
namespace {

using dram::Tick;

Tick wait_for_vacancy(dram::Channel& channel) {
  const Tick vacancy = channel.advance_to_vacancy(dram::never - 1);
  if (vacancy == dram::never) throw std::logic_error("a DRAM channel stopped with work left");
  return vacancy;
}

}  // namespace

[[gnu::flatten]] void DramReplay::offer(AddressRange range, bool is_write,
                                        const std::optional<Cycles>& stamp) {
  const Tick before = now_;
  if (entered_now_ == entries_per_cycle_) now_ += dram::ticks_per_cycle;
  if (stamp && dram::to_ticks(*stamp) > now_) {
    paced_until_ = now_ = dram::to_ticks(*stamp);
    pins_when_paced_ = system_.pin_time();
  }
  const Time offered = system_.params().tck * (stamp ? *stamp : dram::to_cycles(now_)).count();
  const std::size_t tag =
      pending_.add({offered, range.size, is_write, {system_.burst_count(range)}});
  ++traffic_.of(is_write).issued;
  system_.split(range, is_write ? dram::writing : dram::reading, static_cast<std::uint32_t>(tag),
                [this](std::uint32_t channel, dram::Segment&& segment) {
                  enter(past_pacing(channel), segment);
                });
  entered_now_ = now_ == before ? entered_now_ + 1 : 1;
}

// Without this step, waits() would depend on how far each channel happened to have advanced.
dram::Channel& DramReplay::past_pacing(std::size_t index) {
  dram::Channel& channel = system_.channel(index);
  if (std::exchange(pacing_seen_[index], paced_until_) != paced_until_ &&
      channel.next_service() <= paced_until_) {
    const dram::PinTime before = system_.pin_time();
    channel.advance(paced_until_);
    pins_when_paced_.add_between(before, system_.pin_time());
  }
  return channel;
}

void DramReplay::enter(dram::Channel& channel, dram::Segment& segment) {
  channel.advance(now_);
  while (segment.bursts != 0) {
    if (channel.admit(segment, now_) == 0) {
      const Tick vacancy = wait_for_vacancy(channel);
      blocked_ += vacancy - std::exchange(now_, vacancy);
    }
    if (!system_.served().empty()) count_served();
  }
}

void DramReplay::catch_up(Time time) {
  const Tick until = std::max(now_, system_.edge_from(time));
  for (std::size_t index = 0; index < system_.params().channels; ++index) {
    dram::Channel& channel = past_pacing(index);
    if (!channel.idle()) channel.advance(until);
  }
  count_served();
}

Time DramReplay::finish() {
  const std::uint64_t channels = system_.params().channels;
  for (std::size_t index = 0; index < channels; ++index) {
    dram::Channel& channel = past_pacing(index);
    while (!channel.idle()) wait_for_vacancy(channel);
  }
  count_served();
  // Idle channels go on refreshing, which a command log should show.
  for (std::size_t index = 0; index < channels; ++index) {
    system_.channel(index).advance(system_.edge_from(end_));
  }
  return end_;
}

TimeByCause DramReplay::waits() const {
  const Time paced = system_.params().tck * dram::to_cycles(paced_until_).count();
  const Time latency = std::min(end_ - paced, system_.params().idle_read_latency());
  TimeByCause waits;
  waits.add(cause::pacing, paced.real());
  waits.add(cause::dram_latency, latency.real());
  system_.pin_time().apportion(pins_when_paced_, (end_ - paced - latency).real(),
                               [&](Cause cause, double part) { waits.add(cause, part); });
  return waits;
}

void DramReplay::count_served() {
  for (const dram::Served& served : system_.served()) {
    Pending& pending = pending_[served.tag];
    if (!pending.progress.add(served)) continue;
    const Time done = system_.response_time(pending.progress.data_end);
    traffic_.of(pending.is_write).complete(pending.length, done - pending.offered);
    end_ = std::max(end_, done);
    pending_.remove(served.tag);
  }
  system_.served().clear();
}

}  // namespace millrace
