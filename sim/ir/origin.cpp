#include "sim/ir/origin.hpp"

#include <fmt/core.h>

namespace millrace {

std::string Origin::place(const OpKind& kind) const {
  return name.empty() ? fmt::format("{} ({})", where, op_name(kind))
                      : fmt::format("{} ({} '{}')", where, op_name(kind), name);
}

}  // namespace millrace
