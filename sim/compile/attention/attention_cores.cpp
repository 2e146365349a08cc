#include "sim/compile/attention/attention_cores.hpp"

#include <algorithm>

namespace millrace {
namespace {

// An action on one element, by which engines are found for a step of `attention`.
Operation probe_of(const Operation& attention, Action action) {
  Operation probe{std::move(action), attention.origin};
  probe.origin.reported_as = attention.op_name();
  if (probe.is_product()) probe.directives.engine = attention.directives.engine;
  return probe;
}

View element_of(const View& view) {
  return scratch_view({.shape = {1, 1}, .dtype = view.dtype()}, {.is_in_l1 = true});
}

std::array<Operation, AttentionCore::roles> probes_of(const Operation& op) {
  const View score = element_of(op.inputs[query_operand]);
  const auto product_with = [&](AttentionOperand which) {
    return probe_of(
        op,
        {.kind = &ops::matmul, .inputs = {score, element_of(op.inputs[which])}, .output = score});
  };
  Operation softmax = probe_of(op, vector_action("softmax", {score}, score));
  if (op.get<AttentionForm>().caps_scores) softmax.then.push_back({find_vector_function("tanh")});
  if (bias_of(op) != nullptr) softmax.then.push_back({find_vector_function("add"), {score}});
  return {product_with(key_operand), product_with(value_operand), softmax};
}

bool takes_all(const EngineRules& rules, std::initializer_list<std::string_view> functions) {
  return rules.ops.empty() || std::ranges::all_of(functions, [&](std::string_view function) {
           return std::ranges::count(rules.ops, function) != 0;
         });
}

}  // namespace

bool can_fuse_attention(std::span<const CoreParams> cores, const Operation& attention) {
  const auto probes = probes_of(attention);
  return std::ranges::any_of(cores, [&](const CoreParams& core) {
    return std::ranges::all_of(
        probes, [&](const Operation& probe) { return has_engines_for(core, probe); });
  });
}

std::vector<AttentionCore> find_attention_cores(LoweringJob& job) {
  Choices on_any_core = job.choices();
  on_any_core.cores = 0;
  on_any_core.untiled.clear();
  std::vector<std::vector<Worker>> by_role;
  for (const Operation& probe : probes_of(job.op))
    by_role.push_back(find_workers(job.context, probe, job.required_core(), on_any_core));

  std::vector<AttentionCore> cores;
  for (const Worker& worker : by_role[AttentionCore::scoring]) {
    const auto mixer =
        std::ranges::find(by_role[AttentionCore::mixing], worker.core, &Worker::core);
    const auto vector =
        std::ranges::find(by_role[AttentionCore::vector], worker.core, &Worker::core);
    if (mixer == by_role[AttentionCore::mixing].end() ||
        vector == by_role[AttentionCore::vector].end())
      continue;
    const EngineRules& rules = worker.params->engines[vector->engine].rules;
    cores.push_back({.worker = worker,
                     .engines = {worker.engine, mixer->engine, vector->engine},
                     .can_rescale = takes_all(rules, {"mul"}),
                     .can_merge = takes_all(rules, {"mul", "reduce_sum", "div"})});
    cores.back().worker.weights = nullptr;
    if (cores.size() == job.choices().cores) break;
  }
  if (cores.empty()) {
    job.op.fail(
        "no core has engines both for its products and for its softmax, and this trace is past the "
        "stage 'unfuse' that would keep them apart; compile its source for this machine");
  }
  return cores;
}

AttentionBuffers::AttentionBuffers(const AttentionOperands& operands,
                                   const AttentionBlocking& blocking, const AttentionCore& core) {
  const AttentionSizes& sizes = operands.sizes();
  const std::uint64_t products = blocking.sequences * blocking.kv_heads;
  const std::uint64_t rows = products * blocking.members * blocking.queries;
  const std::uint64_t sets = blocking.buffer_sets;
  Bytes end;
  const auto place = [&](Use use, Bytes size, std::uint64_t count) {
    places_[use] = {end, core.worker.aligned(size), count};
    end += places_[use].size * count;
    size_ = std::max(size_, end);
  };
  const auto place_operand = [&](AttentionOperand which, std::uint64_t tokens) {
    const View& whole = operands.whole(which);
    if (!core.holds(operands, which))
      place(static_cast<Use>(which), dense_size({tokens, whole.shape()[3]}, whole.dtype()), sets);
  };
  const auto words = [](std::uint64_t count) { return size_of(DataType::f32, count); };

  if (blocking.parts > 1) {
    place(partials, words(rows * blocking.parts * partial_width(sizes)), 1);
    place(weights, words(rows * blocking.parts), 1);
    place(merged_statistics, words(rows * row_statistics), 1);
    place(merged, words(rows * partial_width(sizes)), 1);
    place_operand(result_operand, rows);
    end = {};
  }
  place_operand(query_operand, rows);
  place_operand(key_operand, products * blocking.keys);
  if (!operands.has_values_in_keys()) place_operand(value_operand, products * blocking.keys);
  if (blocking.parts == 1) place_operand(result_operand, rows);
  if (const View* const whole = bias_of(operands.action()); whole && !core.worker.holds(*whole)) {
    const QueryBlock first = AttentionGrid(sizes, {}, blocking).block(0);
    place(bias, operands.bias(first, {0, std::min(blocking.keys, sizes.keys)}).bytes(), sets);
  }
  const Bytes of_operands = end;
  place(scores, dense_size({rows, blocking.keys}, operands.whole(query_operand).dtype()), sets);
  if (blocking.is_online) {
    place(statistics, words(rows * row_statistics), sets);
    place(sums, words(rows * sizes.value_size), 1);
  }
  uses_registers_ =
      end - of_operands <= std::min(core.model(AttentionCore::scoring).shared_registers(),
                                    core.model(AttentionCore::mixing).shared_registers());
}

}  // namespace millrace
