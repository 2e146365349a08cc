#pragma once

#include <new>
#include <vector>

#include "models/dram/bank_set.hpp"
#include "models/dram/banks_by_age.hpp"
#include "models/dram/device.hpp"

namespace millrace::dram {

using Slot = std::uint16_t;
inline constexpr Slot no_slot = 0xFFFF;
inline constexpr std::uint32_t no_row = 0xFFFF'FFFF;
inline constexpr std::uint32_t no_tag = 0xFFFF'FFFF;

struct Burst {
  std::uint32_t row, column;
  std::uint32_t tag;  // the packet's tag; no_tag for the read of a read-modify-write
  std::uint32_t age;  // A lower value is older.
  std::uint16_t bank;
  Direction direction;
  bool complete = true;     // false for a write that does not hold all of its bytes
  Slot releases = no_slot;  // a write that must wait for this read
  Slot next = no_slot;
  std::uint16_t precedence = 0;
};

// Holds a channel's bursts. Waiting bursts are listed by bank and direction, and each list knows
// its oldest row hit and its oldest row miss. So the scheduler looks at two bursts in each bank,
// however deep the queue is.
class BurstQueue {
 public:
  struct List {
    Slot head = no_slot, tail = no_slot;
    Slot hit = no_slot, miss = no_slot;
  };

  explicit BurstQueue(const DramParams& params);

  Burst& operator[](Slot slot) { return bursts_[slot]; }
  const Burst& operator[](Slot slot) const { return bursts_[slot]; }
  Slot store(const Burst& burst) {
    const Slot slot = free_;
    free_ = bursts_[slot].next;
    // Field by field, it is copied from registers.
    const auto& [row, column, tag, age, bank, direction, complete, releases, next, precedence] =
        burst;
    new (&bursts_[slot])
        Burst{row, column, tag, age, bank, direction, complete, releases, next, precedence};
    return slot;
  }
  void discard(Slot slot) {
    if (handicap_ != 0) [[unlikely]]
      forget_precedence(bursts_[slot]);
    bursts_[slot].next = free_;
    free_ = slot;
  }

  // From now on a burst counts as `handicap` arrivals younger for each step of its precedence. So
  // it overtakes those of a worse one, but not for ever.
  void order_by_precedence(std::uint32_t handicap) { handicap_ = handicap; }
  bool is_by_precedence() const { return handicap_ != 0; }
  // The best precedence among the bursts that were enlisted and are not yet discarded.
  std::uint32_t best_precedence(Direction direction) const {
    return precedences_[direction].empty() ? UINT32_MAX : precedences_[direction].front();
  }

  // Appends a stored burst to its list. Returns whether it is that list's oldest hit or miss.
  bool enlist(Slot slot);
  // Removes a burst from its list. It must be the list's oldest hit or miss.
  void delist(Slot slot);
  // Sets the row whose bursts count as hits. With no_row, every burst of the bank is a miss.
  void serve_row(BankIndex bank, std::uint32_t row);

  std::uint32_t served_row(BankIndex bank) const { return banks_[bank].row; }
  const List& list(BankIndex bank, Direction direction) const {
    return banks_[bank].lists[direction];
  }
  // The banks that have row hits, sorted by the age of each one's oldest hit.
  const BanksByAge& with_hits(Direction direction) const { return with_hits_[direction]; }
  const BankSet& with_misses(Direction direction) const { return with_misses_[direction]; }
  std::size_t waiting(Direction direction) const { return waiting_[direction]; }

  // The youngest waiting burst for the same address as `like`.
  Slot find(const Burst& like, Direction direction) const {
    Slot found = no_slot;
    for (Slot slot = list(like.bank, direction).head; slot != no_slot; slot = bursts_[slot].next) {
      if (same_address(bursts_[slot], like)) found = slot;
    }
    return found;
  }
  static bool same_address(const Burst& a, const Burst& b) {
    return a.row == b.row && a.column == b.column && a.bank == b.bank;
  }
  // The oldest waiting burst of either direction.
  Slot oldest() const;

  // Whether the same bursts wait in both queues, in the same order of age.
  bool has_same_bursts(const BurstQueue& other) const;
  // Whether a burst of this queue and one of `other` differ in nothing, and are equally old.
  bool is_same(Slot own, const BurstQueue& other, Slot others) const;

  // Ages wrap around at this width, which briefly makes the youngest bursts look oldest.
  static constexpr unsigned age_bits = 28;

 private:
  struct Bank {
    std::array<List, 2> lists;
    std::uint32_t row = no_row;
  };

  [[gnu::noinline]] bool enlist_by_precedence(Slot slot);
  [[gnu::noinline]] void forget_precedence(const Burst& burst);
  Slot first_from(Slot slot, std::uint32_t row, bool hit) const {
    while (slot != no_slot && (bursts_[slot].row == row) != hit) slot = bursts_[slot].next;
    return slot;
  }
  void set_hit(BankIndex bank, Direction direction, Slot slot) {
    Slot& hit = banks_[bank].lists[direction].hit;
    if (hit != no_slot) with_hits_[direction].remove(bank);
    hit = slot;
    if (slot != no_slot) with_hits_[direction].add({bursts_[slot].age, bank});
  }

  std::vector<Burst> bursts_;
  Slot free_ = 0;
  std::vector<Bank> banks_;
  std::array<BanksByAge, 2> with_hits_;
  std::array<BankSet, 2> with_misses_;
  std::array<std::size_t, 2> waiting_{};
  std::uint32_t next_age_ = 0;
  std::uint32_t handicap_ = 0;
  std::array<std::vector<std::uint16_t>, 2> precedences_;  // They are sorted.
};

inline bool BurstQueue::enlist(Slot slot) {
  if (handicap_ != 0) [[unlikely]]
    return enlist_by_precedence(slot);
  Burst& burst = bursts_[slot];
  Bank& bank = banks_[burst.bank];
  List& list = bank.lists[burst.direction];
  burst.age = next_age_++ % (1U << age_bits);
  (list.head == no_slot ? list.head : bursts_[list.tail].next) = slot;
  list.tail = slot;
  const bool hit = burst.row == bank.row;
  ++waiting_[burst.direction];
  Slot& oldest = hit ? list.hit : list.miss;
  if (oldest != no_slot) return false;
  oldest = slot;
  hit ? with_hits_[burst.direction].add({burst.age, burst.bank})
      : with_misses_[burst.direction].add(burst.bank);
  return true;
}

inline void BurstQueue::delist(Slot slot) {
  const Burst& burst = bursts_[slot];
  Bank& bank = banks_[burst.bank];
  List& list = bank.lists[burst.direction];
  if (list.head == slot) {
    list.head = burst.next;
  } else {
    Slot before = list.head;
    while (bursts_[before].next != slot) before = bursts_[before].next;
    bursts_[before].next = burst.next;
    if (list.tail == slot) list.tail = before;
  }
  if (list.hit == slot) {
    set_hit(burst.bank, burst.direction, first_from(burst.next, bank.row, true));
  } else {
    list.miss = first_from(burst.next, bank.row, false);
    with_misses_[burst.direction].set(burst.bank, list.miss != no_slot);
  }
  --waiting_[burst.direction];
}

inline void BurstQueue::serve_row(BankIndex bank, std::uint32_t row) {
  banks_[bank].row = row;
  for (const Direction direction : {reading, writing}) {
    List& list = banks_[bank].lists[direction];
    if (list.head == no_slot) continue;
    set_hit(bank, direction, row == no_row ? no_slot : first_from(list.head, row, true));
    list.miss = first_from(list.head, row, false);
    with_misses_[direction].set(bank, list.miss != no_slot);
  }
}

}  // namespace millrace::dram
