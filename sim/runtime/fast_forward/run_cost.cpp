#include "sim/runtime/fast_forward/run_cost.hpp"

#include <algorithm>

#include "sim/runtime/commands/dma_command.hpp"
#include "sim/soc/soc.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {
namespace {

// So many requests and tasks take about a tenth of a CPU-second.
constexpr std::uint64_t always_simulated = 1U << 17U;

}  // namespace

// Each packet is a request to two memories.
void RunCost::admit(const Task& task) {
  if (is_long_) return;
  ++admitted_;
  if (!task.action.needs_a_unit() || !task.unit.is_dma()) return;
  const Transfer transfer = descriptor_of(task).transfer;
  admitted_ += 2 * transfer.packets(soc_.dma(task.unit).params().packet) +
               look_ups_as_requests(soc_.config(), transfer.bytes());
}

void RunCost::foresee(double cost) {
  is_long_ = is_long_ || static_cast<double>(std::max(so_far(), admitted_)) + cost >=
                             static_cast<double>(soc_.config().simulation.fast_forward_from);
}

std::uint64_t RunCost::so_far() const {
  return requests_so_far(soc_) + started_;
}

bool RunCost::is_past_start() const {
  return so_far() >= always_simulated;
}

bool RunCost::is_long_since(std::uint64_t before) const {
  return so_far() - before >=
         std::max(always_simulated, soc_.config().simulation.fast_forward_from);
}

}  // namespace millrace
