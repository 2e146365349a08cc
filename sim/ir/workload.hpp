#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "sim/ir/operation.hpp"
#include "sim/ir/workload_info.hpp"

namespace millrace {

// Tensors, for the compiler to place before the operations that use them.
using Declarations = std::vector<std::shared_ptr<Tensor>>;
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

  // Gives the same workload from its start. Empty where it cannot be read twice, as from a pipe.
  std::function<std::unique_ptr<Workload>()> reopen;
};

}  // namespace millrace
