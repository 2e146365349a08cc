#pragma once

#include <unordered_map>

#include "sim/ir/program.hpp"

namespace millrace {

// Where the operations of a program touch a tensor, or any reshape of it.
struct Uses {
  std::size_t first = 0, last = 0;
  std::size_t last_write = 0;
  std::size_t reads = 0, writes = 0;
  bool is_read_first = false;
  bool is_reshaped = false;
  bool meets_host = false;   // An operation touches both it and host memory.
  bool meets_links = false;  // It is sent to another chip, or received from one.
};
using UsesByTensor = std::unordered_map<const Tensor*, Uses>;

UsesByTensor find_uses(const std::vector<Operation>& ops);

bool is_only_on_host(const Tensor& tensor);

// Whether the compiler is free to leave the tensor out.
inline bool is_intermediate(const Tensor& tensor) {
  return tensor.is_automatic() && tensor.role == Role::temporary && !tensor.values;
}

// Drops the operations that are marked.
void remove_ops(Program& program, const std::vector<bool>& is_gone);

}  // namespace millrace
