#include "sim/compile/schedule/scheduler.hpp"

#include "sim/compile/passes/pass.hpp"

namespace millrace {

Scheduler::Scheduler(const Config& config, const Topology& topology, Workload& workload,
                     std::uint64_t iterations)
    : workload_(workload),
      iterations_(iterations),
      placement_(topology.memories()),
      options_(config),
      machine_(config, topology, placement_, options_, workload.labels),
      residency_(machine_) {}

std::optional<Operation> Scheduler::next() {
  while (ready_.empty()) {
    if (!read_more()) return std::nullopt;
  }
  std::optional<Operation> op = std::move(ready_.front());
  ready_.pop_front();
  return op;
}

CompileContext& Scheduler::context() {
  return instances_ ? instances_->context() : machine_;
}

void Scheduler::hold_back(Ordering& part) const {
  if (instances_) instances_->hold_back(part);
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
  if (needs_whole_program(*statement, iterations_)) {
    Program program =
        run_passes(std::move(*statement), workload_, {machine_.config, options_, workload_.labels});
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
