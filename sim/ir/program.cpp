#include "sim/ir/program.hpp"

#include <algorithm>

namespace millrace {

Program read_program(Statement first, Workload& workload) {
  Program program;
  for (std::optional<Statement> statement = std::move(first); statement;
       statement = workload.next()) {
    if (auto* op = std::get_if<Operation>(&*statement)) {
      program.ops.push_back(std::move(*op));
    } else {
      std::ranges::move(std::get<Declarations>(*statement), std::back_inserter(program.tensors));
    }
  }
  return program;
}

}  // namespace millrace
