#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "sim/compile/context.hpp"
#include "sim/ir/residency_stats.hpp"

namespace millrace {

// Knows where the current copy of each mirrored tensor is, in the order of the trace, and rewrites
// what touches one into operations on its host and device copies. Those are ordinary tensors, so
// data hazards make a reader wait for a copy in flight, and a slot's new owner for its last one.
class Residency {
 public:
  explicit Residency(const CompileContext& machine)
      : pool_(machine.config.pool),
        memories_(machine.memories),
        placement_(machine.placement),
        labels_(machine.labels),
        default_stream_(labels_.of("0")) {}

  // Call it with a bound view of each whole tensor that lasts.
  void declare(const View& whole);
  // Adds what `op` comes to: itself, or for one that manages a mirror a copy, a pause or a wait.
  // Any write-back comes first.
  void rewrite(Operation op, std::deque<Operation>& into);

  // There are none if no tensor is mirrored.
  Counters counters() const { return mirrors_.empty() ? Counters{} : read_counters(stats_); }

 private:
  struct Mirror {
    View host;
    MemoryId memory;
    View device;  // It is empty while the tensor has no room there.
    bool host_is_current = true;
    bool device_is_current = false;
    bool is_cached = false;  // Its room is a slot of the pool.
    std::optional<Label> last_stream;
    std::uint64_t claimed = 0;
    std::uint64_t used = 0;
  };
  struct Slot {
    Layout room;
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
  Labels& labels_;
  Label default_stream_;
  std::unordered_map<const Tensor*, Mirror> mirrors_;
  std::map<MemoryId, std::vector<Slot>> slots_;
  std::uint64_t clock_ = 0;
  std::vector<Operation> emitted_;
  ResidencyStats stats_;
};

}  // namespace millrace
