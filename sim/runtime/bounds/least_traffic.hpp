#pragma once

#include <unordered_map>

#include "sim/ir/task.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/topology.hpp"
#include "sim/result/lower_bound.hpp"
#include "sim/runtime/bounds/touched_bytes.hpp"

namespace millrace {

// The bytes that any mapping must move through each memory. A move or an access counts as it is
// written. An operand of a computation counts once, and a temporary not at all.
class LeastTraffic {
 public:
  LeastTraffic(const Config& config, const Topology& topology);

  struct Flow {
    double read = 0, written = 0;
  };
  // There is one for each kind of memory. A MemoryKind is the index.
  using Flows = std::array<Flow, static_cast<std::size_t>(MemoryKind::link) + 1>;

  // Counts a task for the run, and adds to `row` what must move while its row lasts.
  void count(const Task& task, bool begins_row, Flows& row);

  LowerBound bound_of_row(const Flows& row) const { return bound_of(row, cached_); }
  // The cache is empty when the run starts.
  LowerBound bound_of_run() const { return bound_of(run_, {0, cached_.written}); }

 private:
  // So many bytes of a view must be read or written. They may be any of its bytes.
  struct Operand {
    const View* view;
    Bytes needed;
    bool is_written;
    bool is_looked_up = false;  // Only indices or a pattern tell which bytes those are.
  };

  void list_operands(const Action& action);
  bool is_counted(const View& view, const Action& action) const;
  View at_start(const View& view);
  void begin_round(std::uint64_t round);
  void add(Flows& flows, const View& view, bool is_written, double bytes) const;
  LowerBound bound_of(Flows flows, Flow cached) const;

  const MemoryMap& memories_;
  std::uint64_t instances_;
  bool has_cache_;
  Flow cached_;         // The cache can spare DRAM this much of any traffic's first bytes.
  double on_chip_ = 0;  // All on-chip memories together hold this much.
  double pcie_gb_s_ = 0;
  std::array<double, std::tuple_size_v<Flows>> peaks_gb_s_{};
  // Engines work on these memories in place, in ways of their own. A MemoryId is the index.
  std::vector<bool> is_at_an_engine_;

  Flows run_{};
  // The instances run one iteration each in a round. What the round before left on chip may stay.
  std::uint64_t round_ = 0;
  double may_have_stayed_ = 0;
  TouchedBytes touched_;
  std::unordered_map<const Tensor*, LayoutPtr> first_layouts_;  // The keys are weights.
  std::vector<Operand> operands_;
};

}  // namespace millrace
