#include "sim/ir/op_kind.hpp"

namespace millrace::ops {

const std::vector<const OpKind*>& all() {
  static const std::vector<const OpKind*> kinds = [] {
    std::vector<const OpKind*> list(named.begin(), named.end());
    for (const OpKind& kind : vector_kinds()) list.push_back(&kind);
    return list;
  }();
  return kinds;
}

}  // namespace millrace::ops
