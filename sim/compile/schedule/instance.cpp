#include "sim/compile/schedule/instance.hpp"

#include <algorithm>

#include "sim/compile/made_names.hpp"

namespace millrace {

Layout Instance::place_transient(const Tensor& tensor, const Operation& maker) {
  // Tensors leave a third of L1 to the tiles.
  constexpr std::uint64_t tile_share = 3;
  const MemoryMap& memories = context_.memories;
  Placement& placement = context_.placement;
  std::vector<MemoryId> preferred;
  if (tensor.is_automatic() && !plan_.uses.at(&tensor).meets_host) {
    // Only an instance of one core keeps tensors in its L1.
    preferred = memories.resolve(context_.options.of(maker).activations_in, context_.first_core,
                                 context_.cores == 1 ? 1 : 0);
    if (plan_.inner_home) preferred.push_back(*plan_.inner_home);
  }
  for (const MemoryId id : preferred) {
    if (id == memories.dram()) break;
    const Bytes spare{memories[id].kind == MemoryKind::l1 ? memories[id].size.count() / tile_share
                                                          : 0};
    if (const auto layout = placement.try_allocate(tensor, id, context_.parts[id], spare))
      return *layout;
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
Bytes Instance::most_transient_in(MemoryId memory) {
  const Bytes free = context_.free_room(memory).size;
  Bytes least = free;
  std::deque<Operation> unused;
  for (std::size_t index = 0; index < plan_.program.ops.size(); ++index) {
    emit(index, 0, unused);
    unused.clear();
    least = std::min(least, context_.free_room(memory).size);
    retire(index);
  }
  return free - least;
}

std::vector<const Tensor*> Instance::weights_to_keep_resident() const {
  std::vector<const Tensor*> weights;
  std::unordered_set<const Tensor*> seen;
  for (const Operation& op : plan_.program.ops) {
    if (!op.is_compute() || !context_.options.of(op).resident_weights) continue;
    op.for_each_read([&](const View& view) {
      const Tensor& tensor = view.tensor().root();
      if (view.holds_weights() && tensor.is_automatic() &&
          context_.placement.layout_of(tensor)->memory == context_.memories.dram() &&
          plan_.uses.at(&tensor).writes == 0 && seen.insert(&tensor).second) {
        weights.push_back(&tensor);
      }
    });
  }
  return weights;
}

void Instance::keep_weights_resident() {
  const std::optional<MemoryId> l2 = context_.memories.l2();
  if (!l2) return;
  std::vector<const Tensor*> weights = weights_to_keep_resident();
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
    const auto layout = context_.placement.try_allocate(*tensor, *l2, context_.parts[*l2], spare);
    if (!layout) continue;
    layouts_[tensor] = {std::make_shared<Layout>(*layout)};
    unloaded_.insert(tensor);
  }
}

}  // namespace millrace
