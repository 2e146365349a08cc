#pragma once

#include <optional>
#include <vector>

#include "models/kit/base/fifo.hpp"
#include "models/kit/tlm/service.hpp"

namespace millrace {

// A queue that keeps the order of each owner's items, and arbitrates between owners. If no item has
// a service, it is first in, first out.
template <class Item>
class ServiceQueue {
 public:
  bool empty() const { return size_ == 0; }
  void push(Item item, Claim claim) {
    const std::size_t lane = claim.service != nullptr ? claim.service->id : 0;
    if (lane >= lanes_.size()) lanes_.resize(lane + 1);
    lanes_[lane].push({item, claim});
    ++size_;
  }

  // Decides which item front() and pop() refer to. Call it again after each pop().
  void choose() {
    if (lanes_.size() == 1) return;
    std::optional<ServiceArbiter::Place> best;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (lanes_[lane].empty()) continue;
      const ServiceArbiter::Place place = arbiter_.place_of(lanes_[lane].front().claim);
      if (best && *best <= place) continue;
      best = place;
      chosen_ = lane;
    }
  }
  Item front() const { return lanes_[chosen_].front().item; }
  Item pop() {
    const Entry entry = lanes_[chosen_].pop();
    --size_;
    if (lanes_.size() == 1) return entry.item;
    arbiter_.begin_turn(entry.claim);
    arbiter_.charge(entry.claim);
    for (const Fifo<Entry>& lane : lanes_) {
      if (!lane.empty()) arbiter_.pass_over(lane.front().claim);
    }
    return entry.item;
  }

 private:
  struct Entry {
    Item item;
    Claim claim;
  };

  std::vector<Fifo<Entry>> lanes_;  // The index is a service's id.
  std::size_t chosen_ = 0, size_ = 0;
  ServiceArbiter arbiter_;
};

}  // namespace millrace
