#include "sim/compile/dilation/phased_window.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "sim/compile/dilation/phases.hpp"
#include "sim/compile/lower/tiled_computation.hpp"
#include "sim/compile/memory/no_room.hpp"

namespace millrace {
namespace {

// Tiles one phase after another. They are parts of one operation, so they overlap as tiles do.
class PhasedWindow : public Lowering {
 public:
  PhasedWindow(PhaseSplit split, CompileContext& context, const LoweringJob& job)
      : split_(std::move(split)), context_(context), dmas_(job.dmas()), tracker_(job.tracker) {
    enter_next_phase();
    mapping_ = current_->mapping();
    mapping_.steps *= split_.count();
    mapping_.notes.push_back(fmt::format("phases={}", split_.count()));
  }

  bool emit(std::deque<Task>& tasks) override {
    const std::size_t before = tasks.size();
    if (current_->emit(tasks)) {
      for (std::size_t i = before; i < tasks.size(); ++i) tasks[i].progress *= share_;
      return true;
    }
    if (entered_ == split_.count()) return false;
    // The marks of the next phase must come before its first task.
    enter_next_phase();
    return true;
  }

  Mapping mapping() const override { return mapping_; }
  std::optional<PeriodMark> next_mark() override { return current_->next_mark(); }
  void leave_out(std::uint64_t periods) override { current_->leave_out(periods); }

 private:
  void enter_next_phase() {
    const Operation phase = split_.phase(entered_++);
    share_ = static_cast<double>(phase.output.elements()) /
             static_cast<double>(split_.whole().output.elements());
    LoweringJob job(phase, context_, dmas_, tracker_);
    current_ = lower_to_tiles(job);
  }

  PhaseSplit split_;
  CompileContext& context_;
  DmaSelector& dmas_;
  const IndexTracker& tracker_;
  Mapping mapping_;
  std::uint64_t entered_ = 0;
  double share_ = 0;
  std::unique_ptr<Lowering> current_;
};

struct DryRun {
  double moved = std::numeric_limits<double>::infinity();
  double busiest_ns = std::numeric_limits<double>::infinity();
};

// Adds up how long each unit and each memory is busy with some tasks.
class BusyTimes {
 public:
  explicit BusyTimes(const CompileContext& context) : context_(context) {}

  void add(const Task& task) {
    const Unit unit = task.unit;
    double& busy_ns = units_[{unit.kind, unit.index, unit.engine}];
    const Config& config = context_.config;
    if (task.action.is_compute()) {
      const EngineModel& model = *config.cores[unit.index].engines[unit.engine].model;
      busy_ns += model.cost(task.work()).cycles.real() / model.clock.gigahertz();
      return;
    }
    const DmaParams& dma = unit.core() ? config.cores[unit.index].dma : config.system_dma.dma;
    const double bytes = task.action.moved_bytes().real();
    double packets = 0;
    double latency_ns = 2 * to_ns(to_time(config.fabric.latency, config.fabric.clock));
    for_each_view(task.action, [&](const View& view, bool /*writes*/) {
      const MemoryInfo& memory = context_.memories[view.memory()];
      const Bytes run = view.contiguous_run();
      const double runs = bytes / run.real();
      packets = std::max(packets, runs * beats(run, dma.packet).real());
      latency_ns +=
          to_ns(memory.idle_latency +
                (view.is_in_l1() ? Time{} : context_.distances->on_the_way_to(view.memory())));
      memories_[view.memory()] +=
          runs * (memory.access_size * beats(run, memory.access_size).count()).real() /
          memory.peak_gb_s;
    });
    const double gb_s =
        std::min(dma.width.real() * dma.clock.gigahertz(), config.fabric.port_gb_s());
    const double packet_ns =
        std::max(1 / dma.clock.gigahertz(), latency_ns / static_cast<double>(dma.outstanding));
    busy_ns += to_ns(to_time(dma.startup, dma.clock)) + std::max(bytes / gb_s, packets * packet_ns);
    moved_ += bytes;
  }

  DryRun scaled(double factor) const {
    double busiest_ns = 0;
    for (const auto& [unit, ns] : units_) busiest_ns = std::max(busiest_ns, ns);
    for (const auto& [memory, ns] : memories_) busiest_ns = std::max(busiest_ns, ns);
    return {moved_ * factor, busiest_ns * factor};
  }

 private:
  const CompileContext& context_;
  std::map<std::tuple<Unit::Kind, std::size_t, std::size_t>, double> units_;
  std::map<MemoryId, double> memories_;
  double moved_ = 0;
};

// Makes the first tasks of a lowering in a copy of the context, and takes the rest to be like them.
DryRun dry_run(const LoweringJob& job, const std::optional<PhaseSplit>& split) {
  constexpr std::size_t enough_tasks = 4096;
  CompileContext context = job.context;
  BusyTimes busy(context);
  double progress = 0;
  try {
    LoweringJob whole(job.op, context, job.dmas(), job.tracker);
    const std::unique_ptr<Lowering> lowering =
        split ? std::make_unique<PhasedWindow>(*split, context, job) : lower_to_tiles(whole);
    std::deque<Task> tasks;
    while (tasks.size() < enough_tasks && lowering->emit(tasks)) continue;
    for (const Task& task : tasks) {
      busy.add(task);
      progress += task.progress;
    }
  } catch (const NoRoom&) {
    return {};
  }
  return busy.scaled(1 / progress);
}

}  // namespace

std::unique_ptr<Lowering> lower_to_phases(LoweringJob& job) {
  if (std::ranges::max(job.op.get<Window>().dilation) == 1) return nullptr;
  const Phases wanted = job.choices().phases;
  const Worker& worker = job.workers()[0];
  // SCALE-Sim's count is that of the whole operation.
  if (wanted == Phases::off ||
      (wanted == Phases::automatic &&
       (worker.holds(job.op.inputs[0]) || worker.model().counts_whole_operations())))
    return nullptr;

  // An engine that refuses the dilation does not get its phases either.
  Operation op = job.op;
  const bool are_alike = std::ranges::all_of(job.workers(), [&](const Worker& each) {
    return each.engine_name() == worker.engine_name();
  });
  if (are_alike) op.directives.engine = worker.engine_name();

  // Phases of the rows alone keep the runs of a row long, and load the weights less often.
  std::vector<PhaseSplit> splits;
  const PhaseSplit both(op, {true, true});
  if (both.splits(0) || both.splits(1)) splits.push_back(both);
  if (both.splits(0) && both.splits(1)) splits.emplace_back(op, std::array{true, false});
  if (splits.empty()) return nullptr;

  const PhaseSplit* best = wanted == Phases::on ? splits.data() : nullptr;
  if (best == nullptr) {
    DryRun least = dry_run(job, std::nullopt);
    const double moved_whole = least.moved;
    for (const PhaseSplit& split : splits) {
      const DryRun run = dry_run(job, split);
      if (run.moved >= moved_whole ||
          std::tie(run.busiest_ns, run.moved) > std::tie(least.busiest_ns, least.moved))
        continue;
      least = run;
      best = &split;
    }
  }
  if (best == nullptr) return nullptr;
  return std::make_unique<PhasedWindow>(*best, job.context, job);
}

}  // namespace millrace
