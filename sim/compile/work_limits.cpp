#include "sim/compile/work_limits.hpp"

#include <fmt/core.h>

#include "sim/io/quantity.hpp"
#include "sim/ir/limits.hpp"

namespace millrace {
namespace {

void check_registers(const Operation& op, const CoreParams& core) {
  Bytes room;
  for (const NamedEngine& engine : core.engines)
    room = std::max(room, engine.model->shared_registers());
  for_each_view(op, [&](const View& view, bool /*writes*/) {
    const Tensor& tensor = view.tensor().root();
    if (!tensor.is_in_registers || tensor.size() <= room) return;
    op.fail(fmt::format("'{}' takes {} of registers, and the core's tensor cores have {}",
                        tensor.name, to_text(tensor.size()), to_text(room)));
  });
}

}  // namespace

void check_duration(const Operation& op, double nanoseconds) {
  constexpr double day_ns = 86'400e9;
  if (nanoseconds <= to_ns(longest_run)) return;
  op.fail(fmt::format("it would take about {:.3g} days; the limit of simulated time is {:.0f} days",
                      nanoseconds / day_ns, to_ns(longest_run) / day_ns));
}

EngineCost checked_cost(const Operation& op, const Worker& worker) {
  const EngineModel& model = worker.model();
  const Work work = op.work();
  check_registers(op, *worker.params);
  // The time at the full rate is checked first, since the cycles themselves could overflow.
  if (const auto* matrix = std::get_if<MatrixWork>(&work); matrix && model.full_rate(*matrix) > 0) {
    check_duration(op, static_cast<double>(macs_of(work)) / model.full_rate(*matrix) /
                           model.clock.gigahertz());
  }
  const EngineCost cost = model.cost(work);
  check_duration(op, cost.cycles.real() / model.clock.gigahertz());
  return cost;
}

}  // namespace millrace
