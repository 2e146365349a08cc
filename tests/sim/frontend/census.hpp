#pragma once

#include <algorithm>

#include "sim/frontend/open_workload.hpp"

namespace millrace::test {

// What a workload says, counted without compiling it.
struct Census {
  explicit Census(const std::string& name, const std::vector<std::string>& params = {}) {
    const std::unique_ptr<Workload> workload = open_workload(name, params);
    while (const std::optional<Statement> statement = workload->next()) {
      if (const auto* op = std::get_if<Operation>(&*statement)) {
        ops.push_back(*op);
        macs += macs_of(*op);
      } else {
        std::ranges::copy_if(std::get<Declarations>(*statement), std::back_inserter(tensors),
                             [](const auto& tensor) { return !tensor->base; });
      }
    }
    info = workload->info();
    labels = std::move(workload->labels);
  }

  static std::uint64_t macs_of(const Operation& op) {
    if (op.is(ops::matmul)) return op.output.elements() * op.inputs[0].shape().back();
    if (op.is(ops::attention)) return op.macs();
    if (!op.is(ops::conv)) return 0;
    return op.output.elements() * (op.inputs[1].elements() / op.inputs[1].shape()[0]);
  }

  std::uint64_t elements(Role role) const {
    std::uint64_t sum = 0;
    for (const auto& tensor : tensors) sum += tensor->role == role ? elements_of(tensor->shape) : 0;
    return sum;
  }
  std::uint64_t bytes(Role role) const {
    std::uint64_t sum = 0;
    for (const auto& tensor : tensors) sum += tensor->role == role ? tensor->size().count() : 0;
    return sum;
  }

  std::vector<Operation> ops;
  Declarations tensors;  // without reshapes
  std::uint64_t macs = 0;
  WorkloadInfo info;
  Labels labels;
};

}  // namespace millrace::test
