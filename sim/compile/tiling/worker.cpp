#include "sim/compile/tiling/worker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/compile/network/seating.hpp"
#include "sim/io/errors.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

bool allows(const std::vector<std::string>& list, std::string_view name) {
  return list.empty() || std::ranges::count(list, name) != 0;
}

// The name by which `accepts.ops` knows the action.
std::string_view rule_name(const Action& action) {
  if (action.get<Window>().groups == 1) return action.kind->name;
  return action.inputs[1].shape().back() == 1 ? "depthwise_conv" : "grouped_conv";
}

// A hand-written trace need not give a convolution's weights their role.
bool has_constant_weights(const Action& product) {
  const View& weights = product.inputs[1];
  const Tensor& tensor = weights.tensor().root();
  const bool comes_and_goes =
      tensor.is_short_lived ||
      (weights.layout() ? weights.layout()->is_transient : tensor.is_automatic());
  return weights.holds_weights() ||
         (product.is(ops::conv) && tensor.role == Role::temporary && !comes_and_goes);
}

// How many of a product's fused steps the output stage does.
std::size_t own_steps_of(const EngineRules& rules, const Action& op) {
  const auto is_per_channel = [](const View& view) {
    return view.elements() == 1 || view.elements() == view.shape().back();
  };
  auto stage = rules.steps.begin();
  std::size_t count = 0;
  for (const FusedStep& step : op.then) {
    stage = std::find(stage, rules.steps.end(), step.function->name);
    if (stage == rules.steps.end() || !std::ranges::all_of(step.inputs, is_per_channel)) break;
    ++stage;
    ++count;
  }
  return count;
}

// The second operand of a product, if it has no other part in it.
const Tensor* weights_of(const Action& op) {
  if (op.is_vector()) return nullptr;
  const Tensor* const tensor = &op.inputs[1].tensor();
  std::size_t uses = 0;
  for_each_view(
      op, [&](const View& view, bool /*writes*/) { uses += &view.tensor() == tensor ? 1 : 0; });
  return uses == 1 ? tensor : nullptr;
}

bool rules_allow(const EngineRules& rules, const Action& op) {
  if (!allows(rules.ops, rule_name(op))) return false;
  if (op.is_vector()) {
    const auto is_allowed = [&](const FusedStep& step) {
      return allows(rules.ops, step.function->name);
    };
    if (!std::ranges::all_of(op.then, is_allowed)) return false;
  } else if (!rules.variable_weights && !has_constant_weights(op)) {
    return false;
  }
  if (!op.has_window()) return true;
  const Window& window = op.get<Window>();
  return allows(rules.kernels, fmt::format("{}", fmt::join(window.kernel, "x"))) &&
         std::ranges::max(window.stride) <= rules.stride &&
         std::ranges::max(window.dilation) <= rules.dilation;
}

// The engines of a core that an operation needs: one, and another for the steps fused to a product.
class EngineNeeds {
 public:
  EngineNeeds(const Operation& op, const Choices& choices)
      : op_(op), choices_(choices), work_(op.work()) {}

  std::optional<Worker> on(const CoreParams& core) const {
    const auto engine = first_engine(op_, work_, op_.directives.engine, core, choices_.engines);
    if (!engine) return std::nullopt;
    Worker worker{.params = &core, .engine = *engine};
    if (op_.is_vector()) return worker;
    // A matmul in stages applies its steps after the last.
    if (!op_.is(ops::matmul) || choices_.loader.schedule == LoaderSchedule::automatic) {
      worker.own_steps = own_steps_of(core.engines[*engine].rules, op_);
    }
    if (worker.own_steps == op_.then.size()) return worker;
    const Action fused = fused_part_of(op_, worker.own_steps);
    worker.fused_engine = first_engine(fused, fused.work(), "", core, choices_.engines);
    return worker.fused_engine ? std::optional(worker) : std::nullopt;
  }

 private:
  static std::optional<std::size_t> first_engine(const Action& op, const Work& work,
                                                 std::string_view named, const CoreParams& core,
                                                 const std::vector<std::string>& preferred) {
    std::optional<std::size_t> first;
    const auto rank = [&](std::size_t i) {
      return std::ranges::find(preferred, core.engines[i].name);
    };
    for (std::size_t i = 0; i < core.engines.size(); ++i) {
      const NamedEngine& engine = core.engines[i];
      // Whoever names an engine has set its rules aside.
      const bool is_wanted = named.empty() ? rules_allow(engine.rules, op) : named == engine.name;
      if (is_wanted && engine.model->accepts(work) && (!first || rank(i) < rank(*first))) first = i;
    }
    return first;
  }

  const Operation& op_;
  const Choices& choices_;
  Work work_;
};

[[noreturn]] void refuse(const CompileContext& context, const Operation& op,
                         std::optional<std::size_t> core) {
  const Config& config = context.config;
  const std::vector<std::string> names = config.engine_names();
  if (!op.directives.engine.empty() && std::ranges::count(names, op.directives.engine) == 0) {
    op.fail(unknown_name("engine", op.directives.engine, names));
  }
  std::string needs = fmt::format("a vector engine that accepts this {}", rule_name(op));
  if (!op.is_vector()) {
    needs =
        fmt::format("an engine that accepts this {}, with a mac_rate for {} and {}{}",
                    rule_name(op), info(op.inputs[0].dtype()).name, info(op.inputs[1].dtype()).name,
                    op.then.empty() ? "" : ", and a vector engine for 'then'");
  }
  const std::string nobody =
      context.cores == config.cores.size()
          ? "no core has"
          : fmt::format("no core of the instance on {} to {} has", context.first_core,
                        context.first_core + context.cores - 1);
  op.fail(fmt::format(
      "it needs {}{}, which {}", needs,
      op.directives.engine.empty() ? "" : fmt::format(", as '{}'", op.directives.engine),
      core ? fmt::format("core {} lacks", *core) : nobody));
}

}  // namespace

bool Worker::holds(const View& view) const {
  if (view.is_sharded()) return false;
  return view.memory() == l1 || ((is_untiled || &view.tensor() == weights) &&
                                 std::ranges::count(ports, view.memory()) != 0);
}

std::optional<View> Worker::in_place(const View& view) const {
  if (view.is_sharded()) return whole_piece_in(view, l1);
  return holds(view) ? std::optional(view) : std::nullopt;
}

View Worker::buffer(Bytes offset, const Shape& shape, DataType dtype, std::string_view name) const {
  return scratch_view({.name = std::string(name), .shape = shape, .dtype = dtype},
                      {.memory = l1, .address = room.begin + offset, .is_in_l1 = true});
}

View Worker::registers(Bytes offset, const Shape& shape, DataType dtype) const {
  return scratch_view(
      {.name = std::string(tile_name), .shape = shape, .dtype = dtype, .is_in_registers = true},
      {.memory = l1, .address = room.begin + offset, .is_in_l1 = true});
}

Label Worker::engine_stream(Labels& labels) const {
  return labels.of(fmt::format("#{}.{}", core, engine_name()));
}

Task& Worker::run(Action action, std::deque<Task>& tasks) const {
  Task& task = tasks.emplace_back(
      Task{.action = std::move(action), .unit = {Unit::Kind::engine, core, engine}});
  if (task.action.is_product() && task.action.then.size() > own_steps) {
    tasks.push_back({.action = fused_part_of(task.action, own_steps),
                     .unit = {Unit::Kind::engine, core, *fused_engine}});
    task.action.then.resize(own_steps);
  }
  return task;
}

std::vector<Worker> find_workers(const CompileContext& context, const Operation& op,
                                 std::optional<std::size_t> core, const Choices& choices) {
  const EngineNeeds needs(op, choices);
  const std::size_t most = core ? 1 : choices.cores == 0 ? context.cores : choices.cores;
  std::vector<Worker> workers;
  for (const std::size_t index : core ? std::vector{*core} : cores_in_turn(context, op)) {
    if (workers.size() == most) break;
    std::optional<Worker> worker = needs.on(context.config.cores[index]);
    if (!worker) continue;
    worker->core = index;
    worker->l1 = context.memories.l1_of(index);
    worker->room = context.room(worker->l1);
    worker->alignment = context.memories[worker->l1].alignment;
    worker->ports = context.topology.ports_of({Unit::Kind::engine, index, worker->engine});
    worker->weights = weights_of(op);
    if (std::ranges::count(choices.untiled, rule_name(op)) != 0) worker->leave_untiled();
    workers.push_back(std::move(*worker));
  }
  if (workers.empty()) refuse(context, op, core);
  return workers;
}

std::optional<Unit> engine_for(const Config& config, const Operation& op, const Choices& choices) {
  const EngineNeeds needs(op, choices);
  for (std::size_t core = 0; core < config.cores.size(); ++core) {
    if (const std::optional<Worker> worker = needs.on(config.cores[core]))
      return Unit{Unit::Kind::engine, core, worker->engine};
  }
  return std::nullopt;
}

bool has_engines_for(const Config& config, const Operation& op) {
  return engine_for(config, op, {}).has_value();
}

bool has_engines_for(const CoreParams& core, const Operation& op) {
  return EngineNeeds(op, {}).on(core).has_value();
}

}  // namespace millrace
