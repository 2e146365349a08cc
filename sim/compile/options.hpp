#pragma once

#include "sim/ir/operation.hpp"
#include "sim/machine/config.hpp"

namespace millrace {

// Finds each operation's choices: the config's, then the operation's own `compile`, then those of
// `compile.ops` that match its name.
class OperationOptions {
 public:
  explicit OperationOptions(const Config& config)
      : config_(config), is_used_(config.compile.ops.size()) {}

  Choices of(const Operation& op);
  // The places in `compile.ops` of the entries that match the operation.
  std::vector<std::size_t> entries_for(const Operation& op) const;
  // Fails on an entry of `compile.ops` that matched nothing. Call it at the end of a workload.
  void check_all_used() const;
  // Counts what another workload on the same machine has used.
  void add_uses_of(const OperationOptions& other);

 private:
  const Config& config_;
  std::vector<bool> is_used_;
  std::vector<std::string> first_names_;  // That failure offers these.
};

}  // namespace millrace
