#include <algorithm>

#include "models/dram/channel_picker.hpp"

namespace millrace::dram {

[[gnu::flatten, gnu::noinline]] std::uint32_t Channel::admit(Segment& segment, Tick at) {
  return may_take(segment.direction, at) ? take(segment, at) : 0;
}

[[gnu::flatten, gnu::noinline]] Tick Channel::feed(Segment& segment, std::uint32_t leave,
                                                   Tick until) {
  while (true) {
    const Tick at = advance_to_vacancy(until);
    if (at == never) return never;
    while (may_take(segment.direction, at) && take(segment, at) != 0) {
      if (segment.bursts <= leave) return at;
    }
  }
}

std::uint32_t Channel::take(Segment& segment, Tick at) {
  if (idle()) pins_.work_arrives(at);
  std::uint32_t taken =
      segment.bursts > 1 && may_book(segment.direction) ? book_batch(segment, at) : 0;
  if (taken == 0) taken = admit_burst(segment, at) ? 1 : 0;
  segment.first_burst += taken;
  segment.bursts -= taken;
  return taken;
}

bool Channel::admit_burst(const Segment& segment, Tick at) {
  const DramLocation where = locator_.locate(segment.first_burst);
  Burst burst{.row = where.row,
              .column = where.column,
              .tag = segment.tag,
              .bank = static_cast<std::uint16_t>(where.bank),
              .direction = segment.direction,
              .precedence = segment.precedence};
  const Bytes wanted = wanted_of(segment, 1);
  if (segment.direction == reading) return admit_read(burst, wanted, at);
  burst.complete = covers_accesses(segment, 1);
  return admit_write(burst, wanted, at);
}

Bytes Channel::wanted_of(const Segment& segment, std::uint32_t bursts) const {
  const Address first = Address{} + burst_size_ * segment.first_burst;
  const Address begin = std::max(first, segment.packet.begin);
  const Address end = std::min(first + burst_size_ * bursts, segment.packet.end());
  return begin < end ? end - begin : Bytes{};
}

bool Channel::covers_accesses(const Segment& segment, std::uint32_t bursts) const {
  std::uint64_t begin = burst_size_.count() * segment.first_burst;
  std::uint64_t end = begin + burst_size_.count() * bursts;
  if (access_size_ != burst_size_) {
    begin -= begin % access_size_.count();
    end = round_up(end, access_size_.count());
  }
  return segment.packet.contains(AddressRange{Address{begin}, Bytes{end - begin}});
}

bool Channel::admit_read(const Burst& read, Bytes wanted, Tick at) {
  const bool has_writes = writes_entered_ != stats_.bursts[writing];
  if (const Slot write = has_writes ? find_unserved(read, writing) : no_slot; write != no_slot) {
    // Part of the data is in the queue and part in the array, so the read waits outside.
    if (!queue_[write].complete) return false;
    ++stats_.forwarded;
    served_->push_back({read.tag, 1, at + ticks_per_cycle});
    return true;
  }
  enlist(enter(read, wanted, at), at);
  return true;
}

bool Channel::admit_write(const Burst& write, Bytes wanted, Tick at) {
  // No read can stand between the two writes: it would have been forwarded or kept outside.
  if (const Slot earlier = find_unserved(write, writing); earlier != no_slot) {
    queue_[earlier].complete |= write.complete;
    ++stats_.merged;
    served_->push_back({write.tag, 1, at + ticks_per_cycle});
    return true;
  }
  Slot read = find_unserved(write, reading);
  if (!write.complete &&
      params_->controller.partial_writes == DramPolicyParams::PartialWrites::read_modify_write) {
    if (!has_room(reading)) return false;
    read = enter({.row = write.row,
                  .column = write.column,
                  .tag = no_tag,
                  .bank = write.bank,
                  .direction = reading,
                  .precedence = write.precedence},
                 Bytes{}, at);
    enlist(read, at);
    ++stats_.read_modify_writes;
  }
  const Slot slot = enter(write, wanted, at);
  ++writes_entered_;
  if (read == no_slot) {
    enlist(slot, at);
  } else {
    queue_[read].releases = slot;
    held_.push_back(slot);
  }
  return true;
}

Slot Channel::enter(const Burst& burst, Bytes wanted, Tick at) {
  stats_.wanted += wanted;
  stats_.queued[burst.direction] -= at;
  ++unserved_;
  return queue_.store(burst);
}

// The plan stays valid if the burst only queues behind another, and cannot change the direction.
void Channel::enlist(Slot slot, Tick at) {
  const Direction direction = queue_[slot].direction;
  const bool leads = queue_.enlist(slot);
  if (leads || !planned_ || direction != direction_ || has_work(opposite(direction))) {
    replan_from(at + 1);
  } else {
    now_ = std::max(now_, at + 1);
  }
  if (!leads || direction != direction_) return;
  renew_epoch();
  const BankIndex bank = queue_[slot].bank;
  queue_.list(bank, direction).hit == slot ? add_candidate<Step::hit_column>(bank)
                                           : add_miss_candidate(bank);
}

// Returns the youngest unserved burst for the same address, or no_slot.
Slot Channel::find_unserved(const Burst& like, Direction direction) const {
  const auto matches = [&](Slot slot) {
    return queue_[slot].direction == direction && BurstQueue::same_address(queue_[slot], like);
  };
  if (const Slot waiting = queue_.find(like, direction); waiting != no_slot) return waiting;
  if (const Slot opener = banks_[like.bank].opener; opening_.has(like.bank) && matches(opener)) {
    return opener;
  }
  if (direction == reading || held_.empty()) return no_slot;
  const auto held = std::ranges::find_if(held_, matches);
  return held == held_.end() ? no_slot : *held;
}

void Channel::release(Slot write) {
  std::erase(held_, write);
  // The read of a read-modify-write has filled in the rest.
  queue_[write].complete |=
      params_->controller.partial_writes == DramPolicyParams::PartialWrites::read_modify_write;
  queue_.enlist(write);
  forget_bounds();
}

}  // namespace millrace::dram
