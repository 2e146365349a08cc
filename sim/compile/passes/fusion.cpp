#include "sim/compile/passes/fusion.hpp"

#include <algorithm>

#include "sim/compile/passes/explicit_order.hpp"
#include "sim/compile/passes/uses.hpp"
#include "sim/compile/tiling/worker.hpp"

namespace millrace {
namespace {

bool reads_tensor_of(const Operation& op, const View& view) {
  bool found = false;
  op.for_each_read(
      [&](const View& read) { found = found || &read.tensor().root() == &view.tensor().root(); });
  return found;
}

bool is_rowwise(const FusedStep& step) {
  return step.function->form == VectorForm::rowwise;
}

bool may_become_a_step(const Operation& op) {
  return is_fusable(op) && !op.addend && !op.directives.core && op.directives.engine.empty();
}

// `maker` runs later once `step` has joined it, so nothing between may depend on when it runs.
bool may_move(const std::vector<Operation>& ops, const std::vector<bool>& is_gone,
              std::size_t maker, std::size_t step) {
  for (std::size_t i = maker + 1; i < step; ++i) {
    const Operation& op = ops[i];
    if (is_gone[i]) continue;
    if (!op.needs_a_unit() || op.order.awaits(ops[maker].order) ||
        (op.order.stream && op.order.stream == ops[maker].order.stream) ||
        op.any_output([&](const View& view) { return reads_tensor_of(ops[maker], view); })) {
      return false;
    }
  }
  return true;
}

std::optional<Operation> fused(Operation maker, const Operation& step, std::size_t input,
                               Labels& labels) {
  if (!maker.is_compute() || maker.keeps_sums || maker.output != step.inputs[input] ||
      maker.output.shape() != step.output.shape() || reads_tensor_of(maker, step.output) ||
      (step.order.stream && step.order.stream != maker.order.stream) || step.order.not_before ||
      maker.is(VectorForm::bags)) {
    return std::nullopt;
  }
  std::vector<FusedStep> steps{{step.kind->function, step.inputs}};
  steps[0].inputs.erase(steps[0].inputs.begin() + static_cast<std::ptrdiff_t>(input));
  steps.insert(steps.end(), step.then.begin(), step.then.end());
  // Whole rows would tie the tiles of a product, or of a pool.
  if (!is_fusable(maker) && std::ranges::any_of(steps, is_rowwise)) return std::nullopt;

  maker.then.insert(maker.then.end(), steps.begin(), steps.end());
  maker.output = step.output;
  // What waited for the step now waits for the maker.
  std::ranges::remove_copy(step.order.labels, std::back_inserter(maker.order.labels),
                           labels.of(maker.origin.name));
  return maker;
}

}  // namespace

void fuse_steps(Program& program, const PassContext& context) {
  std::vector<Operation>& ops = program.ops;
  const UsesByTensor uses = find_uses(ops);
  const ExplicitOrder order(ops);
  std::vector<bool> is_gone(ops.size());
  for (std::size_t i = 0; i < ops.size(); ++i) {
    const Operation& step = ops[i];
    if (!may_become_a_step(step) || !context.options.of(step).fuse) continue;
    // Of several makers it takes the last, since the others have ended by then.
    std::optional<std::pair<std::size_t, Operation>> best;
    const std::size_t inputs = step.is(VectorForm::combining) ? step.inputs.size() : 1;
    for (std::size_t input = 0; input < inputs; ++input) {
      const Tensor& tensor = step.inputs[input].tensor().root();
      const Uses& use = uses.at(&tensor);
      if (!is_intermediate(tensor) || use.reads != 1 || use.writes != 1 || use.is_read_first ||
          (best && use.first < best->first) || !context.options.of(ops[use.first]).fuse ||
          !may_move(ops, is_gone, use.first, i) ||
          order.last_awaits_more(std::span(ops).subspan(use.first, i + 1 - use.first))) {
        continue;
      }
      std::optional<Operation> both = fused(ops[use.first], step, input, context.labels);
      if (both && has_engines_for(context.config, *both)) best.emplace(use.first, std::move(*both));
    }
    if (!best) continue;
    is_gone[best->first] = true;
    ops[i] = std::move(best->second);
  }
  remove_ops(program, is_gone);
}

}  // namespace millrace
