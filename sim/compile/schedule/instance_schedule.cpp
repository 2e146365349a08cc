#include "sim/compile/schedule/instance_schedule.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/compile/memory/weight_placement.hpp"
#include "sim/io/errors.hpp"

namespace millrace {

InstanceSchedule::InstanceSchedule(Program program, std::uint64_t iterations,
                                   const CompileContext& machine)
    : plan_(std::move(program), machine),
      iterations_(iterations),
      instance_count_(std::min(machine.config.compile.instances, iterations)) {
  if (instance_count_ > 1) check_instances_may_share();
  const Declarations& tensors = plan_.program.tensors;
  Declarations declared;
  std::ranges::copy_if(tensors, std::back_inserter(declared), [this](const auto& tensor) {
    return !tensor->is_automatic() && !plan_.is_transient(*tensor);
  });
  lasting_ = machine.placement.place(declared);

  std::vector<std::pair<const Tensor*, std::vector<LayoutPtr>>> owned;
  for (const std::shared_ptr<Tensor>& tensor : tensors) {
    std::vector<LayoutPtr> layouts = place_own_layouts(tensor, machine);
    if (!layouts.empty()) owned.emplace_back(tensor.get(), std::move(layouts));
  }
  std::ranges::move(place_weights(plan_, machine, instance_count_), std::back_inserter(lasting_));

  for (std::size_t i = 0; i < instance_count_; ++i) {
    Instance& instance = instances_.emplace_back(plan_, machine.share(i, instance_count_));
    calls_.emplace_back(machine.config, plan_.program, i, machine.labels);
    if (instance_count_ > 1)
      orders_.emplace_back(machine.config, plan_.program.ops, i, machine.labels);
    for (const auto& [tensor, layouts] : owned) {
      const std::size_t each = layouts.size() / instance_count_;
      const auto own = std::span(layouts).subspan(each * i, each);
      instance.own(*tensor, {own.begin(), own.end()});
    }
  }
  if (iterations_ > instance_count_)
    std::ranges::for_each(instances_, &Instance::keep_weights_resident);
}

void InstanceSchedule::check_instances_may_share() const {
  const char* const cure = "so it cannot have several instances; set compile.instances to 1";
  if (plan_.memories[plan_.home].kind == MemoryKind::l1) {
    throw InputError("compile.instances",
                     fmt::format("the machine has no memory that its cores share, {}", cure));
  }
  for (const Operation& op : plan_.program.ops) {
    if (op.directives.core || op.directives.via.starts_with("core") || op.is_access())
      op.fail(fmt::format("it is tied to one core, {}", cure));
    for_each_view(op, [&](const View& view, bool writes) {
      const Tensor& tensor = view.tensor().root();
      const bool is_in_l1 =
          !tensor.is_automatic() &&
          plan_.memories[declared_memory(plan_.memories, tensor)].kind == MemoryKind::l1;
      if (is_in_l1 || !tensor.mirror.empty() || (writes && tensor.pinned_at)) {
        throw InputError(
            tensor.where,
            fmt::format("it is in an L1, mirrored or written at a pinned address, {}", cure));
      }
    });
  }
}

// Returns equally many layouts for each instance, in their order. A tensor that all instances
// share, or that is placed as it comes up, gets none.
std::vector<LayoutPtr> InstanceSchedule::place_own_layouts(const std::shared_ptr<Tensor>& tensor,
                                                           const CompileContext& machine) {
  const auto use = plan_.uses.find(tensor.get());
  if (use == plan_.uses.end() || plan_.is_transient(*tensor)) return {};
  const bool is_automatic = tensor->is_automatic();
  if (is_automatic ? tensor->role == Role::weights : use->second.writes == 0) return {};

  // With two buffers, one iteration's transfer overlaps the other's work.
  const bool travels = is_automatic && machine.config.host_side &&
                       (tensor->role == Role::input || tensor->role == Role::output);
  const std::size_t each = travels && iterations_ > instance_count_ ? 2 : 1;
  const bool tries_inner_home = is_automatic && !use->second.meets_host && plan_.inner_home;
  Placement& placement = machine.placement;
  std::vector<LayoutPtr> layouts;
  if (!is_automatic) layouts.push_back(placement.layout_of(*tensor));
  while (layouts.size() < each * instance_count_) {
    std::optional<Layout> layout;
    if (tries_inner_home)
      layout = placement.try_allocate(*tensor, *plan_.inner_home, machine.parts[*plan_.inner_home]);
    if (!layout) {
      const std::size_t core =
          first_core_of(machine.config, layouts.size() / each, instance_count_);
      layout = placement.allocate(*tensor, plan_.last_resort(*tensor, core));
    }
    lasting_.emplace_back(tensor, layouts.emplace_back(std::make_shared<Layout>(*layout)));
  }
  return layouts;
}

bool InstanceSchedule::next(std::deque<Operation>& into) {
  if (current_) instances_[current_->instance].retire(current_->operation);
  current_.reset();
  const std::size_t length = plan_.program.ops.size();
  while (length > 0 && turn_ / instance_count_ / length * instance_count_ < iterations_) {
    const std::size_t instance = turn_ % instance_count_;
    const std::size_t index = turn_ / instance_count_ % length;
    const std::uint64_t round = turn_++ / instance_count_ / length;
    const std::uint64_t iteration = round * instance_count_ + instance;
    if (iteration >= iterations_) continue;
    current_ = {instance, index};
    instances_[instance].emit(index, round, into);
    calls_[instance].add_pauses(index, into);
    if (!orders_.empty()) orders_[instance].confine(into);
    for (Operation& op : into) {
      if (iterations_ > 1) op.origin.iteration = iteration;
    }
    // An empty barrier of the second instance tells the runtime from the start that there are
    // several, also in a compiled trace.
    if (turn_ == 1 && instance_count_ > 1)
      into.push_front({pause_action({}), {.reported_as = ops::barrier.name, .iteration = 1}});
    return true;
  }
  return false;
}

std::optional<Label> InstanceSchedule::fence() const {
  return orders_.empty() || !current_ ? std::nullopt : orders_[current_->instance].fence();
}

double InstanceSchedule::progress() const {
  return static_cast<double>(turn_) /
         static_cast<double>(round_up(iterations_, instance_count_) * plan_.program.ops.size());
}

}  // namespace millrace
