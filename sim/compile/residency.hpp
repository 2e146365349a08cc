#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "models/kit/stats/counters.hpp"
#include "sim/compile/placement.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Knows where the current copy of each mirrored tensor is, in the order of the trace, and rewrites
// what touches one into operations on its host and device copies. Those are ordinary tensors, so
// data hazards make a reader wait for a copy in flight, and a slot's new owner for its last one.
class Residency {
 public:
  Residency(const PoolParams& pool, const MemoryMap& memories, Placement& placement)
      : pool_(pool), memories_(memories), placement_(placement) {}

  // For a tensor that has been placed.
  void declare(const std::shared_ptr<Tensor>& tensor);
  // Adds what `op` comes to: itself or its copy, after any write-back.
  void rewrite(Operation op, std::deque<Operation>& into);

  static const CounterTable<Residency>& counter_table();
  // None if no tensor is mirrored.
  Counters counters() const { return mirrors_.empty() ? Counters{} : read_counters(*this); }

 private:
  struct Mirror {
    std::shared_ptr<const Tensor> host;
    MemoryId memory;
    std::shared_ptr<const Tensor> device;  // null while it has no room there
    bool host_is_current = true;
    bool device_is_current = false;
    bool is_cached = false;  // its room is a slot of the pool
    std::string last_stream = "0";
    std::uint64_t claimed = 0;
    std::uint64_t used = 0;
  };
  struct Slot {
    std::shared_ptr<const Tensor> room;
    Mirror* owner;
  };

  Mirror* mirror_of(const View& view);
  void apply(Operation& op, Mirror& mirror);
  void transfer(Operation& op, Mirror& mirror);
  void redirect(Operation& op);
  void copy(const Operation& op, Mirror& mirror, bool to_device);
  void make_room(const Operation& op, Mirror& mirror);
  void claim_slot(const Operation& op, Mirror& mirror);
  void give_up_room(const Operation& op, Mirror& mirror);
  void emit(Operation op);

  const PoolParams& pool_;
  const MemoryMap& memories_;
  Placement& placement_;
  std::unordered_map<const Tensor*, Mirror> mirrors_;
  std::map<MemoryId, std::vector<Slot>> slots_;
  std::uint64_t clock_ = 0;
  std::vector<Operation> emitted_;

  std::uint64_t copies_to_device_ = 0;
  std::uint64_t copies_to_host_ = 0;
  std::uint64_t saved_copies_ = 0;
  Bytes saved_bytes_;
  std::uint64_t evictions_ = 0;
  std::uint64_t write_backs_ = 0;
};

}  // namespace millrace
