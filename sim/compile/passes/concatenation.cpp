#include "sim/compile/passes/concatenation.hpp"

#include <algorithm>

#include "sim/compile/passes/explicit_order.hpp"
#include "sim/compile/passes/uses.hpp"

namespace millrace {
namespace {

// Where `part` lies once its whole tensor is `home`.
View moved_into(const View& part, const View& home) {
  View::Axes axes = home.axes();
  for (std::size_t i = 0; i < part.axes().size(); ++i) {
    View::Axis& axis = axes[home.axis_of(i)];
    const View::Axis& own = part.axes()[i];
    axis = {axis.begin + own.begin * axis.step, own.count, own.count > 1 ? axis.step * own.step : 1,
            own.dropped};
  }
  return {home.shared_tensor(), axes};
}

bool is_plain_copy(const Operation& op) {
  if (!op.is(ops::copy) || op.is_multicast()) return false;
  const Tensor& from = op.inputs[0].tensor();
  const Tensor& to = op.output.tensor().root();
  return op.permutation().empty() && op.directives.via.empty() && !op.directives.core &&
         !op.order.stream && !op.order.not_before && op.network == 0 && is_intermediate(from) &&
         !from.is_packed() && op.inputs[0] == View(op.inputs[0].shared_tensor()) &&
         from.shape == op.output.shape() && to.is_automatic() && to.role != Role::weights &&
         &from != &to;
}

// While the source lives, nothing else may use the place that it would take.
bool may_share(const std::vector<Operation>& ops, const std::vector<bool>& is_gone,
               std::size_t copy, const Uses& source) {
  if (source.is_reshaped || source.is_read_first || source.meets_host || source.last_write > copy)
    return false;
  const View& home = ops[copy].output;
  const Tensor& from = ops[copy].inputs[0].tensor();
  bool is_free = true;
  for (std::size_t i = source.first; i <= source.last && is_free; ++i) {
    if (i == copy || is_gone[i]) continue;
    const Operation& op = ops[i];
    for_each_view(op, [&](const View& view, bool writes) {
      const bool meets = &view.tensor().root() == &home.tensor().root() &&
                         (&view.tensor() != &home.tensor() || view.may_overlap(home));
      if (meets && (writes || i < copy)) is_free = false;
      if (&view.tensor() == &from && !op.is_compute() && !op.is_kernel() && !op.is(ops::copy))
        is_free = false;
    });
  }
  return is_free;
}

bool writes_tensor(const Operation& op, const Tensor& tensor) {
  return op.any_output([&](const View& view) { return &view.tensor() == &tensor; });
}

// The writers of the source stand in for the copy, so the copy may wait for nothing that they do
// not, and nothing before it may come to wait for them by one of its labels.
bool keeps_order(const std::vector<Operation>& ops, const std::vector<bool>& is_gone,
                 std::size_t copy, const Uses& source, const ExplicitOrder& order) {
  const Operation* writer = nullptr;
  for (std::size_t i = source.first; i < copy; ++i) {
    if (is_gone[i]) continue;
    if (writer != nullptr && ops[i].order.awaits(ops[copy].order) &&
        !ops[i].order.awaits(writer->order))
      return false;
    if (!writes_tensor(ops[i], ops[copy].inputs[0].tensor())) continue;
    if (order.last_awaits_more(std::span(ops).subspan(i, copy + 1 - i))) return false;
    if (writer == nullptr) writer = &ops[i];
  }
  return true;
}

}  // namespace

void concatenate_in_place(Program& program, const PassContext& context) {
  std::vector<Operation>& ops = program.ops;
  const ExplicitOrder order(ops);
  UsesByTensor uses = find_uses(ops);
  std::vector<bool> is_gone(ops.size());
  for (std::size_t i = 0; i < ops.size(); ++i) {
    if (!is_plain_copy(ops[i]) || !context.options.of(ops[i]).fuse) continue;
    const Tensor* const from = &ops[i].inputs[0].tensor();
    const View home = ops[i].output;
    const Uses source = uses.at(from);
    if (!may_share(ops, is_gone, i, source) || !keeps_order(ops, is_gone, i, source, order))
      continue;
    is_gone[i] = true;
    std::vector<Label> awaited = ops[i].order.labels;
    std::erase_if(awaited, [&](Label label) { return !order.is_awaited(label); });
    for (std::size_t user = source.first; user <= source.last; ++user) {
      if (writes_tensor(ops[user], *from))
        std::ranges::copy(awaited, std::back_inserter(ops[user].order.labels));
      for_each_view(ops[user], [&](View& view, bool /*writes*/) {
        if (&view.tensor() == from) view = moved_into(view, home);
      });
    }
    Uses& shared = uses.at(&home.tensor().root());
    shared.first = std::min(shared.first, source.first);
    shared.last = std::max(shared.last, source.last);
  }
  remove_ops(program, is_gone);
}

}  // namespace millrace
