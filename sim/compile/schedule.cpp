#include "sim/compile/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "sim/compile/fusion.hpp"
#include "sim/compile/in_place.hpp"
#include "sim/compile/weight_placement.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// DRAM, or without it the largest memory on the fabric, or the first core's L1.
std::string home_of(const MemoryMap& memories) {
  if (memories.dram()) return "dram";
  const MemoryInfo* largest = nullptr;
  for (MemoryId id = 0; id < memories.size() && memories[id].is_shared_sram(); ++id) {
    if (largest == nullptr || memories[id].size > largest->size) largest = &memories[id];
  }
  return largest != nullptr ? largest->name : first_l1;
}

std::string near_host(const Config& config, const std::string& home) {
  if (!config.host_side) return home;
  const std::vector<std::string>& reaches = config.host_side->host.reaches;
  if (reaches.empty() || std::ranges::count(reaches, home) != 0) return home;
  return reaches[0] == "l1" ? first_l1 : reaches[0];
}

Blueprint blueprint_of(Program program, const Schedule::Tools& tools) {
  for (const Operation& op : program.ops) {
    if (op.kind == OpKind::begin)
      op.fail(R"(a trace with groups cannot have `iterations`, or tensors "in": "auto")");
  }
  fuse_steps(program, tools.config, tools.book);
  write_in_place(program, tools.book);
  if (tools.config.host_side) add_host_transfers(program);
  UsesByTensor uses = find_uses(program.ops);
  const std::string home = home_of(tools.memories);
  return {std::move(program),
          std::move(uses),
          home,
          near_host(tools.config, home),
          tools.placement,
          tools.book,
          tools.config.compile.home == Home::l2 ? tools.memories.l2() : std::nullopt};
}

}  // namespace

Schedule::Schedule(Program program, std::uint64_t iterations, const Tools& tools)
    : blueprint_(blueprint_of(std::move(program), tools)),
      iterations_(iterations),
      instance_count_(instances_for(tools.config, iterations)) {
  if (instance_count_ > 1) check_instances_may_share();
  const Declarations& tensors = blueprint_.program.tensors;
  std::ranges::copy_if(tensors, std::back_inserter(lasting_), [this](const auto& tensor) {
    return !tensor->base && !is_automatic(*tensor) && !blueprint_.is_transient(*tensor);
  });
  tools.placement.place(lasting_);

  std::vector<std::pair<const Tensor*, Declarations>> owned;
  for (const std::shared_ptr<Tensor>& tensor : tensors) {
    Declarations copies = copies_of(tensor, tools.config);
    if (copies.empty()) continue;
    place_copies(*tensor, copies, tools);
    lasting_.insert(lasting_.end(), copies.begin(), copies.end());
    if (!is_automatic(*tensor)) copies.insert(copies.begin(), tensor);
    owned.emplace_back(tensor.get(), std::move(copies));
  }
  std::ranges::move(place_weights(blueprint_, tools.config, tools.memories, instance_count_),
                    std::back_inserter(lasting_));

  for (std::size_t i = 0; i < instance_count_; ++i) {
    Instance& instance = instances_.emplace_back(
        blueprint_,
        CompileContext(tools.config, tools.memories, tools.placement, i, instance_count_));
    calls_.emplace_back(tools.config, blueprint_.program, i);
    if (instance_count_ > 1) orders_.emplace_back(tools.config, blueprint_.program.ops, i);
    for (const auto& [original, copies] : owned) {
      const auto each = std::ssize(copies) / static_cast<std::ptrdiff_t>(instance_count_);
      const auto first = copies.begin() + each * static_cast<std::ptrdiff_t>(i);
      instance.own(*original, {first, first + each});
    }
  }
  if (iterations_ > instance_count_)
    std::ranges::for_each(instances_, &Instance::keep_weights_resident);
}

void Schedule::check_instances_may_share() const {
  const char* const cure = "so it cannot have several instances; set compile.instances to 1";
  if (blueprint_.home == first_l1) {
    throw InputError("compile.instances",
                     fmt::format("the machine has no memory that its cores share, {}", cure));
  }
  for (const Operation& op : blueprint_.program.ops) {
    if (op.core || op.via.starts_with("core") || op.is_access())
      op.fail(fmt::format("it is tied to one core, {}", cure));
    for_each_view(op, [&](const View& view, bool writes) {
      const Tensor& tensor = view.tensor().root();
      if (boost::istarts_with(tensor.in, "l1:") || !tensor.mirror.empty() ||
          (writes && tensor.pinned_at)) {
        throw InputError(
            tensor.where,
            fmt::format("it is in an L1, mirrored or written at a pinned address, {}", cure));
      }
    });
  }
}

// Those that the instances need besides `tensor`, or for one left to the compiler, instead of it.
Declarations Schedule::copies_of(const std::shared_ptr<Tensor>& tensor,
                                 const Config& config) const {
  const auto use = blueprint_.uses.find(tensor.get());
  if (use == blueprint_.uses.end() || blueprint_.is_transient(*tensor)) return {};
  Tensor copy = *tensor;
  std::size_t count = use->second.writes > 0 ? instance_count_ - 1 : 0;
  if (is_automatic(*tensor)) {
    if (tensor->role == Role::weights) return {};
    // Two of each, so that one iteration's transfer overlaps the other's work.
    const bool travels =
        config.host_side && (tensor->role == Role::input || tensor->role == Role::output);
    count = instance_count_ * (travels && iterations_ > instance_count_ ? 2 : 1);
    copy.in = use->second.meets_host ? blueprint_.near_host : blueprint_.home;
  }
  Declarations copies;
  while (copies.size() < count) {
    const std::size_t instance = copies.size() * instance_count_ / count;
    copies.push_back(std::make_shared<Tensor>(copy));
    copies.back()->in = own_memory(copy.in, first_core_of(config, instance, instance_count_));
  }
  return copies;
}

void Schedule::place_copies(const Tensor& original, const Declarations& copies,
                            const Tools& tools) {
  const std::optional<MemoryId> home = blueprint_.inner_home;
  const bool tries_home =
      home && is_automatic(original) && !blueprint_.uses.at(&original).meets_host;
  for (const std::shared_ptr<Tensor>& copy : copies) {
    if (!tries_home || !blueprint_.placement.try_place(
                           *copy, *home, usable_range(tools.config, tools.memories[*home]))) {
      blueprint_.placement.place({copy});
    }
  }
}

bool Schedule::next(std::deque<Operation>& into) {
  if (current_) instances_[current_->first].retire(current_->second);
  current_.reset();
  const std::size_t ops = blueprint_.program.ops.size();
  while (ops > 0 && turn_ / instance_count_ / ops * instance_count_ < iterations_) {
    const std::size_t instance = turn_ % instance_count_;
    const std::size_t index = turn_ / instance_count_ % ops;
    const std::uint64_t round = turn_++ / instance_count_ / ops;
    const std::uint64_t iteration = round * instance_count_ + instance;
    if (iteration >= iterations_) continue;
    current_.emplace(instance, index);
    instances_[instance].emit(index, round, into);
    calls_[instance].add_pauses(index, into);
    if (!orders_.empty()) orders_[instance].confine(into);
    for (Operation& op : into) {
      if (iterations_ > 1) op.iteration = iteration;
    }
    // An empty barrier of the second instance tells the sequencer from the start that there are
    // several, also in a compiled trace.
    if (turn_ == 1 && instance_count_ > 1)
      into.push_front({.kind = OpKind::pause, .reported_as = "barrier", .iteration = 1});
    return true;
  }
  return false;
}

void Schedule::hold_back(Operation& part) const {
  if (!orders_.empty()) orders_[current_->first].hold_back(part);
}

double Schedule::progress() const {
  return static_cast<double>(turn_) / static_cast<double>(round_up(iterations_, instance_count_) *
                                                          blueprint_.program.ops.size());
}

}  // namespace millrace
