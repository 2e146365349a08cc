#include "models/dram/channel_arbiter.hpp"

namespace millrace::dram {

bool ChannelArbiter::offer(std::uint32_t port, const Piece& piece, Tick at) {
  advance(at);
  const bool had_work = !idle() || channel_->has_booked_beyond(at);
  Piece rest = piece;
  if (waiting_.empty() && piece.bursts <= turn_bursts_) {
    // If no other segment waits, the bursts that fit go straight into the channel.
    while (rest.bursts != 0 && channel_->admit(rest, at) != 0) continue;
    if (rest.bursts == 0) return had_work;
    rotas_[piece.direction].used = piece.bursts - rest.bursts;
  }
  const auto slot = static_cast<std::uint32_t>(waiting_.add({rest}));
  if (piece.direction == writing) ++waiting_writes_;
  Line& line = lines_[port];
  if (line.head != none) {
    line.tail = waiting_[line.tail].next = slot;
    return had_work;
  }
  line = {slot, slot};
  rotas_[piece.direction].ports.push(port);
  admit(at);
  return had_work;
}

[[gnu::flatten, gnu::noinline]] void ChannelArbiter::advance(Tick until) {
  while (!waiting_.empty()) {
    const bool has_reads = !rotas_[reading].ports.empty();
    const Tick at = has_reads && !rotas_[writing].ports.empty()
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
  Rota& rota = rotas_[direction];
  Piece& piece = waiting_[lines_[rota.ports.front()].head].piece;
  const std::uint32_t before = piece.bursts;
  const auto share =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(before, turn_bursts_ - rota.used));
  const Tick at = channel_->feed(piece, before - share, until);
  count_taken(direction, before - piece.bursts);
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
  const Rota& rota = rotas_[direction];
  bool went_over = false;
  while (!rota.ports.empty() && channel_->may_take(direction, at)) {
    const std::uint32_t taken =
        channel_->admit(waiting_[lines_[rota.ports.front()].head].piece, at);
    if (taken == 0) break;
    went_over |= count_taken(direction, taken);
  }
  return went_over;
}

bool ChannelArbiter::count_taken(Direction direction, std::uint32_t bursts) {
  Rota& rota = rotas_[direction];
  Line& line = lines_[rota.ports.front()];
  rota.used += bursts;
  if (waiting_[line.head].piece.bursts == 0) {
    line.head = waiting_.remove(line.head).next;
    if (direction == writing) --waiting_writes_;
  }
  const bool more = line.head != none;
  const Direction next = more ? waiting_[line.head].piece.direction : direction;
  if (more && next == direction && rota.used < turn_bursts_) return false;
  const std::uint32_t port = rota.ports.pop();
  rota.used = 0;
  writes_are_due_ = direction == reading && waiting_writes_ != 0;
  if (more) rotas_[next].ports.push(port);
  return next != direction;
}

void ChannelArbiter::mirror(const ChannelArbiter& other) {
  Channel* const own = channel_;
  *this = other;
  channel_ = own;
  channel_->mirror(*other.channel_);
}

std::array<std::uint64_t, 2> ChannelArbiter::outside() const {
  std::array<std::uint64_t, 2> bursts{};
  for_each_waiting([&](const Piece& piece) { bursts[piece.direction] += piece.bursts; });
  return bursts;
}

std::uint64_t ChannelArbiter::backlog(Tick at) const {
  const auto [reads, writes] = outside();
  return reads + writes + channel_->backlog(at);
}

}  // namespace millrace::dram
