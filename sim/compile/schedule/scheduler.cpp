#include "sim/compile/schedule/scheduler.hpp"

#include "sim/compile/passes/pass.hpp"

namespace millrace {

Scheduler::Scheduler(const Config& config, const Topology& topology, Workload& workload,
                     std::uint64_t iterations)
    : workload_(workload),
      iterations_(iterations),
      placement_(topology.memories(), config.simulation.placement_seed),
      options_(config),
      machine_(config, topology, placement_, options_, workload.labels),
      residency_(machine_) {}

std::optional<ScheduledOperation> Scheduler::next() {
  while (ready_.empty()) {
    if (!read_more()) return std::nullopt;
  }
  CompileContext& context =
      instances_ && instances_->has_begun() ? instances_->context() : machine_;
  std::optional<ScheduledOperation> scheduled =
      ScheduledOperation{std::move(ready_.front()), &context, context.free_rooms()};
  ready_.pop_front();
  if (instances_) scheduled->fence = instances_->fence();
  scheduled->progress = instances_ ? instances_->progress() : workload_.progress();
  return scheduled;
}

bool Scheduler::read_more() {
  if (instances_) {
    std::deque<Operation> next;
    if (!instances_->next(next)) return false;
    for (Operation& op : next) residency_.rewrite(std::move(op), ready_);
    return true;
  }
  std::optional<Statement> statement = workload_.next();
  if (!statement) return false;
  if (needs_whole_program(*statement, machine_.config, iterations_)) {
    Program program = run_passes(std::move(*statement), workload_,
                                 {machine_.config, options_, workload_.labels, iterations_});
    instances_ = std::make_unique<InstanceSchedule>(std::move(program), iterations_, machine_);
    announce(instances_->lasting());
  } else if (const auto* const tensors = std::get_if<Declarations>(&*statement)) {
    announce(placement_.place(*tensors));
  } else {
    auto& op = std::get<Operation>(*statement);
    for_each_view(op, [this](View& view, bool /*writes*/) {
      view.bind(placement_.layout_of(view.tensor()));
    });
    residency_.rewrite(std::move(op), ready_);
  }
  return true;
}

void Scheduler::announce(const std::vector<View>& tensors) {
  for (const View& whole : tensors) {
    residency_.declare(whole);
    if (whole.tensor().values)
      ready_.push_back(
          {{.kind = &ops::initialize, .output = whole}, {.where = whole.tensor().where}});
  }
}

}  // namespace millrace
