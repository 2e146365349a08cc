#include "sim/compile/strips/chip_room.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

namespace millrace {
namespace {

Bytes less_up_to_all(Bytes size, Bytes taken) {
  return size - std::min(size, taken);
}

// What the tensors that name a memory take of it, and the weights that are put there.
Bytes taken_from_start(const Program& program, const Choices& choices, const MemoryInfo& memory) {
  const bool takes_weights = std::ranges::count(choices.weights_in, memory.name) != 0;
  Bytes named;
  Bytes weights;
  for (const auto& tensor : program.tensors) {
    if (boost::iequals(tensor->in, memory.name)) named += tensor->size();
    if (takes_weights && tensor->is_automatic() && tensor->role == Role::weights)
      weights += tensor->size();
  }
  return named + std::min(weights, less_up_to_all(memory.size, named + choices.weights_spare));
}

}  // namespace

ChipRoom::ChipRoom(const Program& program, const UsesByTensor& uses, const PassContext& context,
                   const MemoryMap& memories)
    : config_(context.config),
      memories_(memories),
      instances_(std::min(config_.compile.instances, context.iterations)),
      cores_(std::max<std::size_t>(config_.cores.size() / instances_, 1)) {
  add_pools(program, config_);
  std::vector<Bytes> live(pools_.size());
  std::vector<std::vector<const Tensor*>> freed(program.ops.size());
  for (std::size_t i = 0; i < program.ops.size(); ++i) {
    const Operation& op = program.ops[i];
    const Tensor* const tensor = op.output ? &op.output.tensor().root() : nullptr;
    if (tensor != nullptr && is_intermediate(*tensor) && uses.at(tensor).first == i) {
      const std::vector<std::size_t> pools = pools_for(context.options.of(op));
      const auto fitting = std::ranges::find_if(pools, [&](std::size_t pool) {
        return live[pool] + tensor->size() <= pools_[pool].size;
      });
      if (fitting == pools.end()) {
        spilled_.insert(tensor);
      } else {
        held_[tensor] = *fitting;
        live[*fitting] += tensor->size();
        freed[uses.at(tensor).last].push_back(tensor);
      }
    }
    for (const Tensor* gone : freed[i]) live[held_.at(gone)] -= gone->size();
  }
}

void ChipRoom::add_pools(const Program& program, const Config& config) {
  const CompileParams& compile = config.compile;
  for (MemoryId id = 0; id < memories_.size(); ++id) {
    const MemoryInfo& memory = memories_[id];
    if (!memory.is_shared_sram()) continue;
    const Bytes taken = taken_from_start(program, compile, memory) +
                        (id == memories_.l2() ? compile.reserved_l2 : 0_B);
    pools_.push_back({id, Bytes{less_up_to_all(memory.size, taken).count() / instances_}});
  }
  // Tensors leave a third of L1 to the tiles.
  if (cores_ == 1 || std::ranges::all_of(config.cores, &CoreParams::reaches_other_l1)) {
    Bytes size;
    for (std::size_t core = 0; core < cores_; ++core) {
      const MemoryInfo& l1 = memories_[memories_.l1_of(core)];
      size += less_up_to_all(l1.size, Bytes{l1.size.count() / 3} + compile.reserved_l1 +
                                          taken_from_start(program, compile, l1));
    }
    pools_.push_back({.memory = memories_.l1_of(0), .size = size, .is_sharded = cores_ > 1});
  }
  if (config.has_cache())
    pools_.push_back(
        {*memories_.l2(), Bytes{config.l2()->cache_size().count() / instances_}, true});
}

std::vector<std::size_t> ChipRoom::pools_for(const Choices& choices) const {
  std::vector<MemoryId> memories = memories_.resolve(choices.activations_in, 0, 1);
  memories.erase(std::ranges::find(memories, memories_.dram()), memories.end());
  if (config_.compile.home == Home::l2 && memories_.l2()) memories.push_back(*memories_.l2());
  std::vector<std::size_t> pools;
  for (const MemoryId memory : memories) {
    const auto pool = std::ranges::find(pools_, memory, &Pool::memory);
    if (pool != pools_.end()) pools.push_back(pool - pools_.begin());
  }
  if (config_.has_cache()) pools.push_back(pools_.size() - 1);
  return pools;
}

const ChipRoom::Pool* ChipRoom::pool_of(const Tensor& tensor) const {
  const auto found = held_.find(&tensor);
  return found == held_.end() ? nullptr : &pools_[found->second];
}

const ChipRoom::Pool* ChipRoom::pool_for_strips(const Choices& choices) const {
  const Pool* largest = nullptr;
  for (const std::size_t i : pools_for(choices)) {
    if (pools_[i].size > (largest == nullptr ? 0_B : largest->size)) largest = &pools_[i];
  }
  return largest;
}

}  // namespace millrace
