#pragma once

#include "sim/ir/action.hpp"
#include "sim/ir/ordering.hpp"
#include "sim/ir/origin.hpp"

namespace millrace {

// What a workload tells the compiler about how to run an operation. All of it may be left out.
struct Directives {
  std::optional<std::size_t> core;
  std::string engine;
  std::string via;                      // A DMA engine's name, or core:N.
  std::shared_ptr<const Node> choices;  // These override the config's `compile` block.
};

// One operation of a workload. The compiler lowers it to tasks.
struct Operation : Action {
  Origin origin;
  Ordering order;
  Directives directives;

  const Action& action() const { return *this; }
  std::string_view op_name() const { return origin.op_name(*kind); }
  std::string place() const { return origin.place(*kind); }
  [[noreturn]] void fail(const std::string& message) const;

  // Lets later operations wait for it by its `name` and its `part_of`.
  void label_by_names(Labels& labels);
};

// Fails unless the operands' shapes and types go together.
void check_operation(const Operation& op);

// Adds the multiply-accumulates of `op` to those of the run, which must fit 64 bits.
void count_macs(const Operation& op, std::uint64_t& total);

// Fails if an output lies over an input or another output: tiles and packets run in any order, so
// only an element may be replaced by its own result. The views must be bound.
void check_overlap(const Operation& op);

}  // namespace millrace
