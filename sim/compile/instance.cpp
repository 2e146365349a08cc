#include "sim/compile/instance.hpp"

#include <algorithm>

#include "sim/compile/made_names.hpp"

namespace millrace {
namespace {

// Tensors leave a third of L1 to the tiles.
constexpr std::uint64_t tile_share = 3;

}  // namespace

std::string own_memory(const std::string& memory, std::size_t first_core) {
  return memory == first_l1 ? "l1:" + std::to_string(first_core) : memory;
}

std::shared_ptr<Tensor> Instance::place_transient(const Tensor& original, const Operation& maker) {
  auto tensor = std::make_shared<Tensor>(original);
  const MemoryMap& memories = context_.memories;
  const bool meets_host = blueprint_.uses.at(&original).meets_host;
  tensor->is_short_lived = true;
  std::vector<std::string> names;
  if (is_automatic(original)) {
    tensor->in =
        meets_host ? own_memory(blueprint_.near_host, context_.first_core) : blueprint_.home;
    if (!meets_host) names = blueprint_.book.of(maker).activations_in;
    if (!meets_host && blueprint_.inner_home)
      names.push_back(memories[*blueprint_.inner_home].name);
  }
  for (const std::string& name : names) {
    const bool is_l1 = name == "l1" && context_.cores == 1;
    const std::optional<MemoryId> id =
        is_l1 ? memories.l1_of(context_.first_core) : memories.find(name);
    if (!id) continue;
    if (memories[*id].kind == MemoryKind::dram) break;
    const Bytes spare{is_l1 ? memories[*id].size.count() / tile_share : 0};
    if (blueprint_.placement.try_place(*tensor, *id, context_.parts[*id], spare)) return tensor;
  }
  // In room that another instance has just given up, it would have to wait for that one.
  if (const std::optional<MemoryId> id = memories.find(tensor->in);
      id && context_.cores < context_.config.cores.size() &&
      blueprint_.placement.try_place(*tensor, *id, context_.parts[*id], 0_B)) {
    return tensor;
  }
  blueprint_.placement.place({tensor});
  return tensor;
}

std::shared_ptr<const Tensor> Instance::bound(const std::shared_ptr<const Tensor>& tensor,
                                              const Operation& user, std::uint64_t round,
                                              std::deque<Operation>& into) {
  if (tensor->base) {
    const std::shared_ptr<const Tensor> base = bound(tensor->base, user, round, into);
    Declarations& known = bound_[tensor.get()];
    if (known.empty() || known[0]->base != base) {
      known = {std::make_shared<Tensor>(*tensor)};
      known[0]->base = base;
      known[0]->follow_base();
    }
    return known[0];
  }
  auto found = bound_.find(tensor.get());
  if (found == bound_.end()) {
    if (!blueprint_.is_transient(*tensor)) return tensor;
    found = bound_.emplace(tensor.get(), Declarations{place_transient(*tensor, user)}).first;
  }
  const std::shared_ptr<Tensor>& own = found->second[round % found->second.size()];
  if (unloaded_.erase(tensor.get()) != 0) {
    into.push_back({.kind = OpKind::copy,
                    .inputs = {View(tensor)},
                    .output = View(own),
                    .where = tensor->where,
                    .part_of = resident_weights_name});
  }
  return own;
}

void Instance::emit(std::size_t index, std::uint64_t round, std::deque<Operation>& into) {
  Operation op = blueprint_.program.ops[index];
  for_each_view(op, [&](View& view, bool /*writes*/) {
    view = View(bound(view.shared_tensor(), op, round, into), view.axes());
  });
  into.push_back(std::move(op));
}

void Instance::retire(std::size_t index) {
  for_each_view(blueprint_.program.ops[index], [&](const View& view, bool /*writes*/) {
    const Tensor& tensor = view.tensor().root();
    if (!blueprint_.is_transient(tensor) || blueprint_.uses.at(&tensor).last != index) return;
    if (const auto own = bound_.extract(&tensor)) blueprint_.placement.release(*own.mapped()[0]);
  });
}

// By placing them all once, without compiling anything.
Bytes Instance::most_transient_in(MemoryId memory) {
  const Bytes free = context_.room(memory).size;
  Bytes least = free;
  std::deque<Operation> unused;
  for (std::size_t index = 0; index < blueprint_.program.ops.size(); ++index) {
    emit(index, 0, unused);
    unused.clear();
    least = std::min(least, context_.room(memory).size);
    retire(index);
  }
  return free - least;
}

void Instance::keep_weights_resident() {
  const MemoryMap& memories = context_.memories;
  const std::optional<MemoryId> l2 = memories.l2();
  if (!l2) return;
  std::vector<const Tensor*> weights;
  std::unordered_set<const Tensor*> seen;
  Bytes total;
  for (const Operation& op : blueprint_.program.ops) {
    if (!op.is_compute() || !blueprint_.book.of(op).resident_weights) continue;
    op.for_each_read([&](const View& view) {
      const Tensor& tensor = view.tensor().root();
      if (!view.holds_weights() || !is_automatic(tensor) ||
          memories[tensor.memory].kind != MemoryKind::dram ||
          blueprint_.uses.at(&tensor).writes > 0 || !seen.insert(&tensor).second) {
        return;
      }
      weights.push_back(&tensor);
      total += Bytes{round_up(tensor.size().count(), memories[*l2].alignment.count())};
    });
  }

  const Bytes free = context_.room(*l2).size;
  Bytes spare = most_transient_in(*l2);
  if (total + spare > free && context_.config.compile.staging != Staging::off) {
    spare += Bytes{free.count() / staging_share};
  } else if (total + spare > free) {
    // With nothing staged ahead, only the number of bytes that stay matters.
    std::ranges::stable_sort(weights, std::greater{}, &Tensor::size);
  }
  for (const Tensor* original : weights) {
    const auto resident = std::make_shared<Tensor>(*original);
    if (!blueprint_.placement.try_place(*resident, *l2, context_.parts[*l2], spare)) continue;
    resident->values.reset();
    bound_[original] = {resident};
    unloaded_.insert(original);
  }
}

}  // namespace millrace
