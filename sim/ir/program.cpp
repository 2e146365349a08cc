#include "sim/ir/program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ir/limits.hpp"

namespace millrace {

Program read_program(Statement first, Workload& workload) {
  Program program;
  for (std::optional<Statement> statement = std::move(first); statement;
       statement = workload.next()) {
    if (auto* op = std::get_if<Operation>(&*statement)) {
      check_room_for(*op, program.ops.size());
      program.ops.push_back(std::move(*op));
    } else {
      std::ranges::move(std::get<Declarations>(*statement), std::back_inserter(program.tensors));
    }
  }
  return program;
}

void check_room_for(const Operation& op, std::size_t held) {
  if (held < most_held_operations) return;
  op.fail(fmt::format("a workload that is planned as a whole may have at most {} operations",
                      most_held_operations));
}

}  // namespace millrace
