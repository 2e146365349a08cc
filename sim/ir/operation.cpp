#include "sim/ir/operation.hpp"

#include <fmt/core.h>

#include "sim/io/errors.hpp"

namespace millrace {

std::string_view Operation::op_name() const {
  if (!reported_as.empty()) return reported_as;
  return kind == OpKind::vector ? function->name : op_names[static_cast<std::size_t>(kind)];
}

std::string Operation::place() const {
  return name.empty() ? fmt::format("{} ({})", where, op_name())
                      : fmt::format("{} ({} '{}')", where, op_name(), name);
}

void Operation::fail(const std::string& message) const {
  throw InputError(place(), message);
}

}  // namespace millrace
