#include "sim/compile/strips/depth_first.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "sim/compile/strips/strip_search.hpp"
#include "sim/compile/strips/strip_writer.hpp"
#include "sim/ir/limits.hpp"

namespace millrace {
namespace {

// Consecutive operations that may run in strips, with the same `compile.strip`.
struct LayerRun {
  std::size_t begin, end;
  StripSize forced;
  std::uint64_t buffers;
};

std::vector<LayerRun> find_layer_runs(const std::vector<Operation>& ops,
                                      OperationOptions& options) {
  std::vector<LayerRun> runs;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    // An operation that joins the row before it must find that row last.
    if (!may_run_in_strips(ops[i]) || (i + 1 < ops.size() && ops[i + 1].origin.joins_last_row))
      continue;
    const Choices choices = options.of(ops[i]);
    if (!choices.depth_first) continue;
    if (runs.empty() || runs.back().end != i || runs.back().forced != choices.strip)
      runs.push_back({i, i, choices.strip, choices.buffers});
    ++runs.back().end;
  }
  std::erase_if(runs, [](const LayerRun& run) { return run.end - run.begin < 2; });
  return runs;
}

bool spills_a_result(const Program& program, const ChipRoom& room, const LayerRun& run) {
  return std::ranges::any_of(
      std::span(program.ops).subspan(run.begin, run.end - run.begin),
      [&](const Operation& op) { return room.is_spilled(op.output.tensor()); });
}

StripPlan forced_plan(const LayerGroup& group, const LayerRun& run) {
  StripSize size = run.forced;
  auto pieces = static_cast<double>(group.layers().size());
  for (std::size_t axis = 0; axis < strip_axes; ++axis) {
    if (size[axis] == 0) size[axis] = group.extent(axis);
    pieces *= static_cast<double>(ceil_div(group.extent(axis), size[axis]));
  }
  // Each piece may come with four copies of halos.
  if (constexpr std::size_t most = most_held_operations / 5; pieces > most) {
    group.layers()[0].op->fail(fmt::format(
        "compile.strip cuts it and the layers after it into {:.0f} pieces, and the limit is {}; "
        "give larger strips",
        pieces, most));
  }
  StripPlan plan{.ways = std::min<std::uint64_t>(run.buffers, 2)};
  for (std::size_t axis = 0; axis < strip_axes; ++axis)
    plan.walks[axis] = std::make_shared<AxisWalk>(group, axis, size[axis]);
  return plan;
}

// Each group is as long as the program's order allows.
void force_strips(const Program& program, const UsesByTensor& uses, const LayerRun& run,
                  std::vector<StripChoice>& chosen) {
  for (std::size_t begin = run.begin; begin < run.end;) {
    LayerGroup group(program.ops, uses, begin);
    while (group.end() < run.end && group.grow()) continue;
    begin = group.end();
    if (group.inner().empty()) continue;
    StripPlan plan = forced_plan(group, run);
    if (plan.strips() > 1) chosen.push_back({std::move(group), std::move(plan)});
  }
}

void rewrite_in_strips(Program& program, const std::vector<StripChoice>& chosen,
                       const std::string& far) {
  Program cut{program.tensors};
  std::unordered_set<const Tensor*> kept_out;
  auto whole = program.ops.begin();
  for (const auto& [group, plan, others] : chosen) {
    const auto first = program.ops.begin() + static_cast<std::ptrdiff_t>(group.begin());
    cut.ops.insert(cut.ops.end(), std::make_move_iterator(whole), std::make_move_iterator(first));
    write_strips(group, plan, far, cut);
    whole = first + std::ssize(group.layers());
    kept_out.insert(others.begin(), others.end());
  }
  cut.ops.insert(cut.ops.end(), std::make_move_iterator(whole),
                 std::make_move_iterator(program.ops.end()));
  for (const std::shared_ptr<Tensor>& tensor : cut.tensors) {
    if (!kept_out.contains(tensor.get())) continue;
    tensor->in = far;
    tensor->is_short_lived = true;
  }
  program = std::move(cut);
}

}  // namespace

void run_depth_first(Program& program, const PassContext& context) {
  const std::vector<LayerRun> runs = find_layer_runs(program.ops, context.options);
  if (runs.empty()) return;
  const MemoryMap memories(context.config);
  const UsesByTensor uses = find_uses(program.ops);
  const ChipRoom room(program, uses, context, memories);
  std::vector<StripChoice> chosen;
  for (const LayerRun& run : runs) {
    if (run.forced != StripSize{}) {
      force_strips(program, uses, run, chosen);
    } else if (memories.dram() && spills_a_result(program, room, run)) {
      for (StripChoice& choice :
           choose_strips(program, uses, context, memories, room, run.begin, run.end))
        chosen.push_back(std::move(choice));
    }
  }
  if (chosen.empty()) return;
  rewrite_in_strips(
      program, chosen,
      memories.dram() ? memories[*memories.dram()].name : std::string(automatic_memory));
}

}  // namespace millrace
