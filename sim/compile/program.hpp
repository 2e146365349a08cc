#pragma once

#include <unordered_map>

#include "sim/ir/workload.hpp"

namespace millrace {

// A workload read to its end, as the passes need it that look ahead.
struct Program {
  Declarations tensors;
  std::vector<Operation> ops;
};

// Where the operations touch a tensor, or any reshape of it.
struct Uses {
  std::size_t first = 0, last = 0;
  std::size_t last_write = 0;
  std::size_t reads = 0, writes = 0;
  bool is_read_first = false;
  bool is_reshaped = false;
  bool meets_host = false;  // in a copy to or from host memory
};
using UsesByTensor = std::unordered_map<const Tensor*, Uses>;

bool is_only_on_host(const Tensor& tensor);
UsesByTensor find_uses(const std::vector<Operation>& ops);

inline bool is_automatic(const Tensor& tensor) {
  return tensor.in == automatic_memory;
}

// One that the compiler is free to leave out.
inline bool is_intermediate(const Tensor& tensor) {
  return is_automatic(tensor) && tensor.role == Role::temporary && !tensor.values;
}

// Calls `visit` with each view, and whether it is written.
void for_each_view(auto& op, auto visit) {
  op.for_each_read([&visit](auto& view) { visit(view, false); });
  if (op.output) visit(op.output, true);
}

// Drops the operations that are marked.
void remove_ops(Program& program, const std::vector<bool>& is_gone);

// Puts an upload before the first use of each input and a download after the last write of each
// output, for those whose place is left to the compiler.
void add_host_transfers(Program& program);

}  // namespace millrace
