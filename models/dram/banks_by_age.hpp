#pragma once

#include <cstdint>

#include "models/dram/device.hpp"
#include "models/kit/base/fifo.hpp"

namespace millrace::dram {

// A list of banks, sorted by the age of one burst in each, oldest first. Banks mostly leave near
// the front and join near the back, which takes only a step or two.
class BanksByAge {
 public:
  struct Entry {
    std::uint32_t age;
    BankIndex bank;
  };

  std::size_t size() const { return entries_.size(); }
  Entry operator[](std::size_t index) const { return entries_[index]; }

  void add(Entry entry) {
    std::size_t place = size();
    entries_.push(entry);
    for (; place != 0 && entries_[place - 1].age > entry.age; --place) {
      entries_[place] = entries_[place - 1];
    }
    entries_[place] = entry;
  }
  // The bank must be in the list.
  void remove(BankIndex bank) {
    Entry carried = entries_.pop();
    for (std::size_t place = 0; carried.bank != bank; ++place) std::swap(carried, entries_[place]);
  }

 private:
  Fifo<Entry> entries_;
};

}  // namespace millrace::dram
