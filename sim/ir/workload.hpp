#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "sim/ir/operation.hpp"
#include "sim/ir/workload_info.hpp"
#include "sim/machine/chips/parallelism.hpp"

namespace millrace {

// Tensors are declared before the operations that use them.
using Statement = std::variant<Declarations, Operation>;

// A stream of checked statements. It knows nothing of the machine.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual std::optional<Statement> next() = 0;
  // The share of the workload that next() has handed out.
  virtual double progress() const = 0;
  // Its `sha256` is complete once the stream has ended.
  virtual WorkloadInfo info() const = 0;

  // The labels of its operations, to which the compiler adds its own.
  Labels labels;
  // A trace that the compiler wrote names the last stage that it has been through.
  std::shared_ptr<const Node> compiled;
  // Gives a chip's part of it from the start. It is empty if it cannot be read twice, as a pipe.
  std::function<std::unique_ptr<Workload>(ChipPlace)> open_for;
  std::unique_ptr<Workload> reopen() const {
    return open_for({parallelism.chip, parallelism.chips});
  }
  Parallelism parallelism;
};

}  // namespace millrace
