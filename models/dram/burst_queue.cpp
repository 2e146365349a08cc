#include "models/dram/burst_queue.hpp"

#include <algorithm>

namespace millrace::dram {

// Besides its queues, a channel holds one burst for each bank whose row is opening.
BurstQueue::BurstQueue(const DramParams& params)
    : bursts_(params.controller.read_queue + params.controller.write_queue +
              params.banks_per_channel()),
      banks_(params.banks_per_channel()) {
  for (std::size_t slot = 0; slot < bursts_.size(); ++slot) {
    bursts_[slot].next = static_cast<Slot>(slot + 1);
  }
}

bool BurstQueue::enlist_by_precedence(Slot slot) {
  constexpr std::uint32_t ages = 1U << age_bits;
  Burst& burst = bursts_[slot];
  Bank& bank = banks_[burst.bank];
  List& list = bank.lists[burst.direction];
  burst.age = (next_age_++ + burst.precedence * handicap_) % ages;
  Slot* link = &list.head;
  while (*link != no_slot && (burst.age - bursts_[*link].age) % ages < ages / 2)
    link = &bursts_[*link].next;
  burst.next = *link;
  *link = slot;
  if (burst.next == no_slot) list.tail = slot;
  ++waiting_[burst.direction];
  std::vector<std::uint16_t>& precedences = precedences_[burst.direction];
  precedences.insert(std::ranges::upper_bound(precedences, burst.precedence), burst.precedence);

  const bool is_hit = burst.row == bank.row;
  if (first_from(list.head, bank.row, is_hit) != slot) return false;
  if (is_hit) {
    set_hit(burst.bank, burst.direction, slot);
  } else {
    list.miss = slot;
    with_misses_[burst.direction].add(burst.bank);
  }
  return true;
}

void BurstQueue::forget_precedence(const Burst& burst) {
  std::vector<std::uint16_t>& precedences = precedences_[burst.direction];
  precedences.erase(std::ranges::upper_bound(precedences, burst.precedence) - 1);
}

Slot BurstQueue::oldest() const {
  Slot found = no_slot;
  for (const Bank& bank : banks_) {
    for (const List& list : bank.lists) {
      if (list.head == no_slot) continue;
      if (found == no_slot || bursts_[list.head].age < bursts_[found].age) found = list.head;
    }
  }
  return found;
}

bool BurstQueue::has_same_bursts(const BurstQueue& other) const {
  if (waiting_ != other.waiting_) return false;
  for (BankIndex bank = 0; bank < banks_.size(); ++bank) {
    for (const Direction direction : {reading, writing}) {
      Slot own = list(bank, direction).head;
      Slot others = other.list(bank, direction).head;
      for (; own != no_slot && others != no_slot; own = bursts_[own].next) {
        if (!is_same(own, other, others)) return false;
        others = other[others].next;
      }
      if (own != others) return false;
    }
  }
  return true;
}

bool BurstQueue::is_same(Slot own, const BurstQueue& other, Slot others) const {
  const Burst& a = bursts_[own];
  const Burst& b = other[others];
  return same_address(a, b) && a.tag == b.tag && a.direction == b.direction &&
         a.complete == b.complete && a.releases == no_slot && b.releases == no_slot &&
         (next_age_ - a.age - (other.next_age_ - b.age)) % (1U << age_bits) == 0;
}

}  // namespace millrace::dram
