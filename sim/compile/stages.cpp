#include "sim/compile/stages.hpp"

#include "sim/compile/memory/fit_advice.hpp"
#include "sim/compile/schedule/scheduler.hpp"

namespace millrace {
namespace {

void write_after_passes(std::size_t count, const Config& config, Workload& workload,
                        TraceWriter& writer) {
  const std::uint64_t iterations = workload.info().iterations;
  OperationOptions options(config);
  while (std::optional<Statement> statement = workload.next()) {
    if (count == 0 || !needs_whole_program(*statement, config, iterations)) {
      std::visit([&](const auto& each) { writer.add(each); }, *statement);
      continue;
    }
    const Program program = run_passes(std::move(*statement), workload,
                                       {config, options, workload.labels, iterations}, count);
    writer.add(program.tensors);
    for (const Operation& op : program.ops) writer.add(op);
    return;
  }
}

}  // namespace

void write_after_stage(std::size_t stage, const Config& config, const Topology& topology,
                       Workload& workload, TraceWriter& writer) {
  writer.begin(stage_names()[std::max(stage, stages_done(workload))]);
  if (stage <= passes().size()) return write_after_passes(stage, config, workload, writer);
  Scheduler scheduler(config, topology, workload, workload.info().iterations);
  try {
    while (const std::optional<ScheduledOperation> scheduled = scheduler.next())
      writer.add(scheduled->op);
  } catch (const NoRoom& failure) {
    fail_with_advice(failure, config, workload);
  }
}

}  // namespace millrace
