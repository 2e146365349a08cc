#include "sim/runtime/trial_timer.hpp"

#include <sstream>

#include "models/dram/dram_params.hpp"
#include "sim/io/process/children.hpp"
#include "sim/runtime/simulation.hpp"

namespace millrace {
namespace {

class ListedTasks : public TaskSource {
 public:
  ListedTasks(std::deque<Task> tasks, const Labels& names)
      : tasks_(std::move(tasks)), labels_(names) {}

  std::optional<Task> next() override {
    if (tasks_.empty()) return std::nullopt;
    std::optional<Task> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  const Labels& labels() const override { return labels_; }
  // It marks no periods, so none are ever left out.
  void mark_periods(std::uint64_t /*window*/) override {}
  void leave_out(std::uint64_t /*periods*/,
                 const std::function<void(const Task&)>& /*visit*/) override {}
  WorkloadInfo info() const override { return {}; }
  Counters residency() const override { return {}; }

 private:
  std::deque<Task> tasks_;
  const Labels& labels_;
};

// Channel groups change no figure unless their joins are forced, and a host has no part in a plan.
Config for_trials(Config config) {
  config.simulation.exact = true;
  config.fabric.network.turns = 0;
  if (config.host_side) config.host_side->host.launch = config.host_side->host.notice = Time{};
  if (config.dram) {
    auto dram = std::make_shared<DramParams>(*config.dram);
    dram->controller.units = false;
    dram->controller.lockstep = true;
    dram->controller.force_joins_after = std::numeric_limits<std::uint64_t>::max();
    config.dram = std::move(dram);
  }
  return config;
}

}  // namespace

TaskTimer trial_timer(const Config& config, const Topology& topology) {
  return [&config, &topology](const std::function<std::deque<Task>()>& make, const Labels& labels) {
    const ChildOutcome outcome = run_in_children(1, [&](std::size_t /*index*/) {
      ListedTasks tasks(make(), labels);
      const Config machine = for_trials(config);
      Simulation simulation(machine, topology, tasks, false);
      std::ostringstream ends;
      for (const OperationResult& row : run_to_end(simulation, {}).ops)
        ends << row.end.count() << ' ';
      return ends.str();
    })[0];
    std::vector<Time> ends;
    std::istringstream text(outcome.succeeded ? outcome.output : "");
    for (std::uint64_t end = 0; text >> end;) ends.emplace_back(end);
    return ends;
  };
}

}  // namespace millrace
