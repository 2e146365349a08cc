#include "sim/compile/passes/uses.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <utility>

namespace millrace {

bool is_only_on_host(const Tensor& tensor) {
  return boost::iequals(tensor.in, host_memory) && tensor.mirror.empty();
}

UsesByTensor find_uses(const std::vector<Operation>& ops) {
  UsesByTensor found;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    bool meets_host = false;
    for_each_view(ops[i], [&](const View& view, bool /*writes*/) {
      meets_host = meets_host || is_only_on_host(view.tensor().root());
    });
    for_each_view(ops[i], [&](const View& view, bool writes) {
      Uses& uses =
          found.try_emplace(&view.tensor().root(), Uses{.first = i, .is_read_first = !writes})
              .first->second;
      uses.last = i;
      if (writes) uses.last_write = i;
      ++(writes ? uses.writes : uses.reads);
      uses.is_reshaped = uses.is_reshaped || view.tensor().base;
      uses.meets_host = uses.meets_host || meets_host;
      uses.meets_links = uses.meets_links || ops[i].is(ops::exchange);
    });
  }
  return found;
}

void remove_ops(Program& program, const std::vector<bool>& is_gone) {
  std::vector<Operation> kept;
  for (std::size_t i = 0; i < program.ops.size(); ++i) {
    if (!is_gone[i]) kept.push_back(std::move(program.ops[i]));
  }
  program.ops = std::move(kept);
}

}  // namespace millrace
