#include "sim/compile/schedule/instance.hpp"

#include <algorithm>
#include <utility>

#include "sim/compile/made_names.hpp"
#include "sim/compile/memory/staging_room.hpp"
#include "sim/compile/shards/shard_choice.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {

namespace {

// Tensors leave a third of L1 to the tiles.
Bytes spare_for_tiles(const MemoryInfo& memory) {
  return Bytes{memory.kind == MemoryKind::l1 ? memory.size.count() / 3 : 0};
}

}  // namespace

std::optional<Layout> Instance::try_shards(const Tensor& tensor, const Cuts& cuts,
                                           const Operation* maker, Bytes more_spare) {
  const MemoryId first =
      context_.memories.l1_of(choose_first_core(context_, maker, count_parts(cuts)));
  return context_.placement.try_allocate_shards(
      tensor, cuts, first, context_.parts,
      std::max(spare_for_tiles(context_.memories[first]), plan_.least_tiles) + more_spare);
}

std::optional<MemoryId> Instance::memory_of(const Tensor& tensor) const {
  if (const auto own = layouts_.find(&tensor); own != layouts_.end()) return own->second[0]->memory;
  if (plan_.is_transient(tensor)) return std::nullopt;
  return context_.placement.layout_of(tensor)->memory;
}

Layout Instance::place_transient(const Tensor& tensor, const Operation& maker) {
  const MemoryMap& memories = context_.memories;
  Placement& placement = context_.placement;
  std::vector<MemoryId> preferred;
  if (tensor.is_automatic() && !plan_.uses.at(&tensor).meets_host) {
    // The first L1 stands for the shards in all of them.
    const bool may_use_l1 = !plan_.uses.at(&tensor).meets_links &&
                            (context_.cores == 1 || plan_.shard_units.contains(&tensor));
    preferred = memories.resolve(context_.options.of(maker).activations_in, context_.first_core,
                                 may_use_l1 ? 1 : 0);

    if (plan_.inner_home) preferred.push_back(*plan_.inner_home);
  }
  for (const MemoryId id : preferred) {
    if (id == memories.dram()) break;
    if (id == memories.l2() && id != plan_.inner_home &&
        crowds_out_staging(plan_, context_, tensor, std::bind_front(&Instance::memory_of, this)))
      continue;
    std::optional<Layout> layout;
    if (memories[id].kind == MemoryKind::l1 && context_.cores > 1) {
      Cuts& cuts = cuts_[&tensor];
      const Uses& uses = plan_.uses.at(&tensor);
      const auto later =
          std::span(plan_.program.ops).subspan(uses.first + 1, uses.last - uses.first);
      if (cuts.empty())
        cuts = choose_result_cuts(context_, maker, plan_.shard_units.at(&tensor), later);
      layout = try_shards(tensor, cuts, &maker);
    } else {
      layout =
          placement.try_allocate(tensor, id, context_.parts[id], spare_for_tiles(memories[id]));
    }
    if (layout) return *layout;
  }

  const MemoryId id = plan_.last_resort(tensor, context_.first_core);
  // In room that another instance has just given up, it would have to wait for that one.
  if (context_.cores < context_.config.cores.size()) {
    if (const auto layout = placement.try_allocate(tensor, id, context_.parts[id])) return *layout;
  }
  return placement.allocate(tensor, id);
}

LayoutPtr Instance::layout_for(const View& view, const Operation& user, std::uint64_t round,
                               std::deque<Operation>& into) {
  const std::shared_ptr<const Tensor>& tensor = view.shared_root();
  auto found = layouts_.find(tensor.get());
  if (found == layouts_.end()) {
    if (!plan_.is_transient(*tensor)) return context_.placement.layout_of(*tensor);
    const auto layout = std::make_shared<Layout>(place_transient(*tensor, user));
    layout->is_transient = true;
    found = layouts_.emplace(tensor.get(), std::vector<LayoutPtr>{layout}).first;
  }
  const LayoutPtr& layout = found->second[round % found->second.size()];
  if (unloaded_.erase(tensor.get()) != 0) {
    into.push_back(
        {copy_action(View(tensor, context_.placement.layout_of(*tensor)), View(tensor, layout)),
         {.where = tensor->where, .part_of = resident_weights_name}});
    into.back().label_by_names(context_.labels);
  }
  return layout;
}

void Instance::emit(std::size_t index, std::uint64_t round, std::deque<Operation>& into) {
  Operation op = plan_.program.ops[index];
  for_each_view(op,
                [&](View& view, bool /*writes*/) { view.bind(layout_for(view, op, round, into)); });
  into.push_back(std::move(op));
}

void Instance::retire(std::size_t index) {
  for_each_view(plan_.program.ops[index], [&](const View& view, bool /*writes*/) {
    const Tensor& tensor = view.tensor().root();
    if (!plan_.is_transient(tensor) || plan_.uses.at(&tensor).last != index) return;
    if (const auto own = layouts_.extract(&tensor))
      context_.placement.release(tensor, *own.mapped()[0]);
  });
}

// It finds out by placing all temporaries once, without lowering anything.
Bytes Instance::most_transient_in(MemoryId first, std::size_t memories) {
  std::vector<Bytes> free;
  for (std::size_t i = 0; i < memories; ++i) free.push_back(context_.free_room(first + i).size);
  Bytes most;
  std::deque<Operation> unused;
  // This pass must not take the place of the real loads of resident weights.
  const auto unloaded = std::exchange(unloaded_, {});
  for (std::size_t index = 0; index < plan_.program.ops.size(); ++index) {
    emit(index, 0, unused);
    unused.clear();
    for (std::size_t i = 0; i < memories; ++i)
      most = std::max(most, free[i] - std::min(free[i], context_.free_room(first + i).size));
    retire(index);
  }
  unloaded_ = unloaded;
  return most;
}

std::vector<Instance::WeightsUse> Instance::weights_to_keep_resident() const {
  std::vector<WeightsUse> weights;
  std::unordered_set<const Tensor*> seen;
  for (const Operation& op : plan_.program.ops) {
    if (!op.is_compute() || !context_.options.of(op).resident_weights) continue;
    op.for_each_read([&](const View& view) {
      const Tensor& tensor = view.tensor().root();
      if (view.holds_weights() && tensor.is_automatic() &&
          context_.placement.layout_of(tensor)->memory == context_.memories.dram() &&
          plan_.uses.at(&tensor).writes == 0 && !layouts_.contains(&tensor) &&
          seen.insert(&tensor).second) {
        weights.push_back({&view, &op});
      }
    });
  }
  return weights;
}

void Instance::keep_resident(const Tensor& tensor, const std::optional<Layout>& layout) {
  if (!layout) return;
  layouts_[&tensor] = {std::make_shared<Layout>(*layout)};
  unloaded_.insert(&tensor);
}

void Instance::keep_weights_resident() {
  keep_weights_in_l2();
  keep_weights_in_shards();
}

void Instance::keep_weights_in_shards() {
  if (plan_.shard_units.empty()) return;
  const Bytes temporaries =
      most_transient_in(context_.memories.l1_of(context_.first_core), context_.cores);
  for (const WeightsUse& use : weights_to_keep_resident()) {
    const auto units = plan_.shard_units.find(&use.tensor());
    if (units == plan_.shard_units.end() || !use.reader->is_product()) continue;
    const Cuts cuts = choose_weight_cuts(context_, *use.reader, *use.view, units->second);
    keep_resident(use.tensor(), try_shards(use.tensor(), cuts, nullptr, temporaries));
  }
}

void Instance::keep_weights_in_l2() {
  const std::optional<MemoryId> l2 = context_.memories.l2();
  if (!l2) return;
  std::vector<const Tensor*> weights;
  for (const WeightsUse& use : weights_to_keep_resident()) weights.push_back(&use.tensor());
  Bytes total;
  for (const Tensor* tensor : weights)
    total += Bytes{round_up(tensor->size().count(), context_.memories[*l2].alignment.count())};

  const Bytes free = context_.free_room(*l2).size;
  Bytes spare = most_transient_in(*l2);
  if (total + spare > free && context_.config.compile.staging != Staging::off) {
    spare += Bytes{free.count() / prefetch_share};
  } else if (total + spare > free) {
    // With nothing prefetched, only the number of bytes that stay matters.
    std::ranges::stable_sort(weights, std::greater{}, &Tensor::size);
  }
  for (const Tensor* tensor : weights) {
    keep_resident(*tensor,
                  context_.placement.try_allocate(*tensor, *l2, context_.parts[*l2], spare));
  }
}

}  // namespace millrace
