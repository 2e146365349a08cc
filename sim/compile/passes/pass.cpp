#include "sim/compile/passes/pass.hpp"

#include <algorithm>

#include "sim/compile/chips/collectives.hpp"
#include "sim/compile/passes/attention_splits.hpp"
#include "sim/compile/passes/concatenation.hpp"
#include "sim/compile/passes/dequantisation.hpp"
#include "sim/compile/passes/fusion.hpp"
#include "sim/compile/passes/host_transfers.hpp"
#include "sim/compile/passes/unfused_attention.hpp"
#include "sim/compile/strips/depth_first.hpp"
#include "sim/io/errors.hpp"
#include "sim/ir/model_info.hpp"

namespace millrace {

std::span<const Pass> passes() {
  static constexpr auto list = std::to_array<Pass>({
      {"dequantize", dequantise_operands},
      {"fuse", fuse_steps},
      {"concatenate", concatenate_in_place},
      {"unfuse", unfuse_attention},
      {"split", split_attentions},
      {"strips", run_depth_first},
      {"collectives", lower_collectives},
      {"transfer", add_host_transfers},
  });
  return list;
}

std::vector<std::string_view> stage_names() {
  std::vector<std::string_view> names{"read"};
  for (const Pass& pass : passes()) names.push_back(pass.name);
  names.insert(names.end(), {"schedule", "lower"});
  return names;
}

std::size_t stage_named(std::string_view name) {
  const std::vector<std::string_view> names = stage_names();
  return std::ranges::find(names, name) - names.begin();
}

std::size_t stages_done(const Workload& workload) {
  return workload.compiled ? workload.compiled->choice("stage", stage_names()) : 0;
}

bool needs_whole_program(const Statement& statement, const Config& config,
                         std::uint64_t iterations) {
  if (iterations > 1) return true;
  if (const auto* const op = std::get_if<Operation>(&statement))
    return op->is(OpKind::Category::between_chips) || needs_unfusing(*op, config, iterations);
  return std::ranges::any_of(std::get<Declarations>(statement), [](const auto& tensor) {
    return tensor->is_automatic() || tensor->is_short_lived;
  });
}

Program run_passes(Statement first, Workload& workload, PassContext context, std::size_t count) {
  if (const auto model = workload.info().model;
      model && model->written_steps > 1 && context.config.compile.instances > 1) {
    throw InputError("compile.instances",
                     "several instances of a request, or of a mixture of experts, are not "
                     "modelled; set it to 1, and raise 'batch'");
  }
  context.parallelism = workload.parallelism;
  Program program = read_program(std::move(first), workload);
  for (const Operation& op : program.ops) {
    if (op.is(ops::begin) || op.is(ops::end))
      op.fail(
          R"(a trace with groups cannot have `iterations`, temporaries, or tensors "in": "auto")");
  }
  for (std::size_t i = stages_done(workload); i < count; ++i) passes()[i].run(program, context);
  return program;
}

}  // namespace millrace
