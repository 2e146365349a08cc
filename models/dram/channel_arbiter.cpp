#include "models/dram/channel_arbiter.hpp"

namespace millrace::dram {

bool ChannelArbiter::offer(std::uint32_t port, const Segment& segment, Tick at) {
  advance(at);
  const bool had_work = !idle() || channel_->has_booked_beyond(at);
  Segment rest = segment;
  if (waiting_.empty() && segment.bursts <= turn_bursts_) {
    // If no other segment waits, the bursts that fit go straight into the channel.
    while (rest.bursts != 0 && channel_->admit(rest, at) != 0) continue;
    if (rest.bursts == 0) return had_work;
    round_robins_[segment.direction].used = segment.bursts - rest.bursts;
  }
  const auto slot = static_cast<std::uint32_t>(waiting_.add({rest}));
  if (segment.direction == writing) ++waiting_writes_;
  PortQueue& queue = port_queues_[port];
  if (queue.head != none) {
    queue.tail = waiting_[queue.tail].next = slot;
    return had_work;
  }
  queue = {slot, slot};
  round_robins_[segment.direction].ports.push(port);
  admit(at);
  return had_work;
}

[[gnu::flatten, gnu::noinline]] void ChannelArbiter::advance(Tick until) {
  while (!waiting_.empty()) {
    const bool has_reads = !round_robins_[reading].ports.empty();
    const Tick at = has_reads && !round_robins_[writing].ports.empty()
                        ? channel_->advance_to_vacancy(until)
                        : feed(has_reads ? reading : writing, until);
    if (at == never) return;
    admit(at);
  }
  channel_->advance(until);
}

// While only one direction waits, nothing needs arbitration until the first segment or its port's
// turn ends.
Tick ChannelArbiter::feed(Direction direction, Tick until) {
  RoundRobin& round_robin = round_robins_[direction];
  Segment& segment = waiting_[port_queues_[round_robin.ports.front()].head].segment;
  const std::uint32_t before = segment.bursts;
  const auto share =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(before, turn_bursts_ - round_robin.used));
  const Tick at = channel_->feed(segment, before - share, until);
  count_taken(direction, before - segment.bursts);
  return at;
}

void ChannelArbiter::admit(Tick at) {
  // A partial write also needs a place in the read queue, so writes and reads take turns to go
  // first.
  if (writes_are_due_) admit(writing, at);
  do {
    admit(reading, at);
  } while (admit(writing, at));
}

bool ChannelArbiter::admit(Direction direction, Tick at) {
  const RoundRobin& round_robin = round_robins_[direction];
  bool went_over = false;
  while (!round_robin.ports.empty() && channel_->may_take(direction, at)) {
    const std::uint32_t taken =
        channel_->admit(waiting_[port_queues_[round_robin.ports.front()].head].segment, at);
    if (taken == 0) break;
    went_over |= count_taken(direction, taken);
  }
  return went_over;
}

bool ChannelArbiter::count_taken(Direction direction, std::uint32_t bursts) {
  RoundRobin& round_robin = round_robins_[direction];
  PortQueue& queue = port_queues_[round_robin.ports.front()];
  round_robin.used += bursts;
  if (waiting_[queue.head].segment.bursts == 0) {
    queue.head = waiting_.remove(queue.head).next;
    if (direction == writing) --waiting_writes_;
  }
  const bool more = queue.head != none;
  const Direction next = more ? waiting_[queue.head].segment.direction : direction;
  if (more && next == direction && round_robin.used < turn_bursts_) return false;
  const std::uint32_t port = round_robin.ports.pop();
  round_robin.used = 0;
  writes_are_due_ = direction == reading && waiting_writes_ != 0;
  if (more) round_robins_[next].ports.push(port);
  return next != direction;
}

void ChannelArbiter::copy_state(const ChannelArbiter& other) {
  Channel* const own = channel_;
  *this = other;
  channel_ = own;
  channel_->copy_state(*other.channel_);
}

bool ChannelArbiter::has_same_state(const ChannelArbiter& other, Tick at) const {
  if (waiting_writes_ != other.waiting_writes_ || writes_are_due_ != other.writes_are_due_ ||
      !channel_->has_same_state(*other.channel_, at)) {
    return false;
  }
  for (const Direction direction : {reading, writing}) {
    const RoundRobin& own = round_robins_[direction];
    const RoundRobin& others = other.round_robins_[direction];
    if (own.used != others.used || own.ports.size() != others.ports.size()) return false;
    for (std::size_t turn = 0; turn < own.ports.size(); ++turn) {
      if (own.ports[turn] != others.ports[turn] || !has_same_segments(other, own.ports[turn])) {
        return false;
      }
    }
  }
  return true;
}

bool ChannelArbiter::has_same_segments(const ChannelArbiter& other, std::uint32_t port) const {
  std::uint32_t own = port_queues_[port].head;
  std::uint32_t others = other.port_queues_[port].head;
  for (; own != none && others != none; own = waiting_[own].next) {
    const Segment& a = waiting_[own].segment;
    const Segment& b = other.waiting_[others].segment;
    if (a.tag != b.tag || a.first_burst != b.first_burst || a.bursts != b.bursts) return false;
    others = other.waiting_[others].next;
  }
  return own == others;
}

std::array<std::uint64_t, 2> ChannelArbiter::outside() const {
  std::array<std::uint64_t, 2> bursts{};
  for_each_waiting([&](const Segment& segment) { bursts[segment.direction] += segment.bursts; });
  return bursts;
}

std::uint64_t ChannelArbiter::backlog(Tick at) const {
  const auto [reads, writes] = outside();
  return reads + writes + channel_->backlog(at);
}

}  // namespace millrace::dram
