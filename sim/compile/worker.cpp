#include "sim/compile/worker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/compile/commands.hpp"
#include "sim/input/errors.hpp"

namespace millrace {
namespace {

std::optional<std::size_t> first_engine_for(const Work& work, const CoreParams& core,
                                            const std::string& name) {
  for (std::size_t i = 0; i < core.engines.size(); ++i) {
    const NamedEngine& engine = core.engines[i];
    if ((name.empty() || name == engine.name) && engine.model->accepts(work)) return i;
  }
  return std::nullopt;
}

[[noreturn]] void refuse(const Config& config, const Operation& op,
                         std::optional<std::size_t> core) {
  std::vector<std::string> names;
  for (const CoreParams& params : config.cores) {
    for (const NamedEngine& engine : params.engines) {
      if (std::ranges::count(names, engine.name) == 0) names.push_back(engine.name);
    }
  }
  if (!op.engine.empty() && std::ranges::count(names, op.engine) == 0) {
    op.fail(unknown_name("engine", op.engine, names));
  }
  std::string needs = "a vector engine";
  if (op.kind != OpKind::vector) {
    needs = fmt::format("a systolic engine with a mac_rate for {} and {}{}",
                        info(op.inputs[0].dtype()).name, info(op.inputs[1].dtype()).name,
                        op.then.empty() ? "" : ", and a vector engine for 'then'");
  }
  op.fail(fmt::format("it needs {}{}, which {}", needs,
                      op.engine.empty() ? "" : fmt::format(", as '{}'", op.engine),
                      core ? fmt::format("core {} lacks", *core) : "no core has"));
}

}  // namespace

View Worker::buffer(Bytes offset, const Shape& shape, DataType dtype) const {
  return View(std::make_shared<Tensor>(Tensor{.name = "tile",
                                              .shape = shape.empty() ? Shape{1} : shape,
                                              .dtype = dtype,
                                              .is_in_l1 = true,
                                              .memory = l1,
                                              .address = room.begin + offset}));
}

void Worker::run(Operation op, std::deque<Task>& tasks) const {
  std::optional<Operation> fused;
  if (op.kind != OpKind::vector && !op.then.empty()) {
    fused = fused_part_of(op);
    op.then.clear();
  }
  tasks.push_back({.op = std::move(op), .unit = {Unit::Kind::engine, core, engine}});
  if (fused) {
    tasks.push_back({.op = std::move(*fused), .unit = {Unit::Kind::engine, core, *fused_engine}});
  }
}

std::vector<Worker> find_workers(const CompileContext& context, const Operation& op,
                                 std::optional<std::size_t> core) {
  const Work work = work_of(op);
  std::optional<Work> fused;
  if (op.kind != OpKind::vector && !op.then.empty()) fused = work_of(fused_part_of(op));

  std::vector<Worker> workers;
  const std::vector<CoreParams>& cores = context.config.cores;
  for (std::size_t turn = 0; turn < (core ? 1 : cores.size()); ++turn) {
    const std::size_t index = core.value_or((context.next_core + turn) % cores.size());
    const auto engine = first_engine_for(work, cores[index], op.engine);
    const auto fused_engine = fused ? first_engine_for(*fused, cores[index], "") : std::nullopt;
    if (!engine || (fused && !fused_engine)) continue;
    const MemoryId l1 = context.memories.l1_of(index);
    workers.push_back({index, &cores[index], *engine, fused_engine, l1, context.placement.room(l1),
                       context.memories[l1].alignment});
  }
  if (workers.empty()) refuse(context.config, op, core);
  return workers;
}

}  // namespace millrace
