#include "sim/runtime/kernel.hpp"

#include <chrono>
#include <utility>

#include "models/dram/dram_params.hpp"
#include "models/kit/run_ahead.hpp"
#include "sim/io/errors.hpp"
#include "sim/ir/limits.hpp"
#include "sim/machine/sizing/area.hpp"
#include "sim/soc/recorder.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {
namespace {

// Runs the kernel in slices of about a tenth of a second. Where they end changes no result.
void run_kernel(const Runnable& simulation, const RunOptions& options) {
  using namespace std::chrono_literals;
  // The kernel would print these on standard output.
  sc_core::sc_report_handler::set_actions(sc_core::SC_INFO, sc_core::SC_DO_NOTHING);
  sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
  Time slice = 1_us;
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  while (sc_core::sc_pending_activity() && !simulation.has_failed()) {
    const auto before = std::chrono::steady_clock::now();
    // The slice counts from the next event: a slice without any is a warning.
    const Time quiet{sc_core::sc_time_to_pending_activity().value()};
    Time length = quiet + slice;
    if (options.recorder != nullptr) {
      options.recorder->reach(now() + quiet);
      length = std::min(length, options.recorder->due() - now());
    }
    run_ahead_until = now() + length;
    sc_core::sc_start(sc_core::sc_time::from_value(length.count()), sc_core::SC_EXIT_ON_STARVATION);
    run_ahead_until = Time{};
    const Time simulated = now() + simulation.left_out();
    if (simulated > longest_run)
      throw SimulationError("simulated time passed the limit of 100 days");
    const bool was_quick = std::chrono::steady_clock::now() - before < 100ms;
    slice = was_quick ? std::min(slice * 2, longest_run) : Time{ceil_div(slice.count(), 2)};
    if (options.on_progress) options.on_progress(simulation.progress(), simulated);
  }
}

DramCommandLog on_clock_of_run(const DramCommandLog& log, Runnable& simulation) {
  return [log, &simulation](DramCommand command) {
    const std::uint64_t cycles =
        simulation.left_out().count() / simulation.soc().config().dram->tck.count();
    command.half_cycle += 2 * static_cast<std::int64_t>(cycles);
    log(command);
  };
}

}  // namespace

Result empty_result(const Config& config, WorkloadInfo workload, Time end) {
  return {.workload = std::move(workload),
          .config_name = config.name,
          .config = config.resolved,
          .area = area_of(config),
          .time = end,
          .cycles = config.clock.edge_from(end)};
}

Result run_to_end(Runnable& simulation, const RunOptions& options) {
  if (options.dram_log)
    simulation.soc().log_dram_commands(on_clock_of_run(options.dram_log, simulation));
  if (options.recorder != nullptr) options.recorder->watch(all_taps(simulation.soc()));
  try {
    run_kernel(simulation, options);
  } catch (const sc_core::sc_report& report) {
    throw SimulationError(report.get_msg());
  }
  Result result = simulation.take_result();
  if (options.recorder != nullptr) options.recorder->finish(result.time);
  return result;
}

}  // namespace millrace
