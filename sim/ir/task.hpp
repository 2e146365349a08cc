#pragma once

#include <deque>

#include "models/dma/descriptor.hpp"
#include "sim/ir/operation.hpp"
#include "sim/machine/unit.hpp"

namespace millrace {

// What the compiler hands on. An operation that a unit can run as it is makes one task. Any other
// makes an `open`, then its parts, then a `close`.
struct Task {
  enum class Role { whole, open, part, close };

  Role role = Role::part;
  Operation op;  // empty for a close
  Unit unit;
  IndexValues indices;  // of a gather or scatter
  double progress = 0;  // its share: of the workload, or for a part, of its operation

  bool may_run_ahead = true;

  // A load of weights, which need not wait for what its operation waits for.
  bool runs_ahead() const {
    return may_run_ahead && role == Role::part && op.kind == OpKind::copy &&
           op.inputs[0].holds_weights();
  }
};

// What the compiler chose for one operation, for people to read.
struct Mapping {
  std::string engine;
  std::size_t cores = 1;
  std::string tile;
  std::uint64_t steps = 1;
  std::vector<std::string> notes;
};

// Makes the parts of one operation, a few at a time.
class Lowering {
 public:
  virtual ~Lowering() = default;

  // Adds at least one task, or returns false when there is none left.
  virtual bool emit(std::deque<Task>& tasks) = 0;
  virtual Mapping mapping() const = 0;
};

inline Task copy_task(Unit unit, View from, View to) {
  return {.op = {.kind = OpKind::copy, .inputs = {std::move(from)}, .output = std::move(to)},
          .unit = unit};
}

inline Task copy_task(std::size_t core, View from, View to) {
  return copy_task(Unit::dma_of(core), std::move(from), std::move(to));
}

}  // namespace millrace
