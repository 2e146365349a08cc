#include "sim/compile/residency.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/compile/no_room.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

namespace {

bool writes_whole_tensor(const Operation& op) {
  if (op.kind == OpKind::scatter || op.output.elements() != elements_of(op.output.tensor().shape))
    return false;
  if (op.kind != OpKind::write) return true;
  const Accesses& accesses = op.accesses;
  const std::uint64_t places = accesses.places_in(op.output.bytes());
  return accesses.pattern != Pattern::random && accesses.count >= places &&
         accesses.stride <= accesses.size &&
         accesses.stride * (places - 1) + accesses.size == op.output.bytes();
}

bool reads(const Operation& op, const Tensor& tensor) {
  bool found = false;
  op.for_each_read([&](const View& view) { found = found || &view.tensor() == &tensor; });
  return found;
}

}  // namespace

void Residency::declare(const std::shared_ptr<Tensor>& tensor) {
  if (tensor->mirror.empty()) return;
  const std::string where = tensor->where + ".mirror";
  const MemoryId memory = placement_.find_memory(tensor->mirror, where);
  if (memories_[tensor->memory].kind != MemoryKind::host || memory == tensor->memory) {
    throw InputError(where, R"(a mirrored tensor is "in": "host", with its mirror on the device)");
  }
  mirrors_.emplace(tensor.get(), Mirror{tensor, memory});
}

const CounterTable<Residency>& Residency::counter_table() {
  static const CounterTable<Residency> table{
      {"copies_to_device", "", "Mirrored tensors uploaded.", &Residency::copies_to_device_},
      {"copies_to_host", "", "Mirrored tensors downloaded, write-backs included.",
       &Residency::copies_to_host_},
      {"saved_copies", "", "Prefetches and fetches that found their side current.",
       &Residency::saved_copies_},
      {"saved_bytes", "B", "What those would have moved.",
       [](const Residency& residency) { return residency.saved_bytes_.count(); }},
      {"evictions", "", "Tensors that lost their slot to another.", &Residency::evictions_},
      {"write_backs", "", "Downloads that a tensor needed before it lost its room.",
       &Residency::write_backs_},
  };
  return table;
}

Residency::Mirror* Residency::mirror_of(const View& view) {
  const auto found = mirrors_.find(&view.tensor());
  return found == mirrors_.end() ? nullptr : &found->second;
}

void Residency::rewrite(Operation op, std::deque<Operation>& into) {
  const OpKind written_as = op.kind;
  const bool continues_last = op.continues_last;
  const bool is_about_a_mirror = op.kind >= OpKind::prefetch;
  if (is_about_a_mirror) {
    Mirror& mirror = *mirror_of(op.inputs[0]);
    op.inputs.clear();
    apply(op, mirror);
  } else if (!mirrors_.empty()) {
    redirect(op);
  }
  // A prefetch that copies is that copy.
  const bool is_replaced = written_as == OpKind::prefetch && !emitted_.empty();
  const std::string_view op_name = op.op_name();
  if (!is_replaced) emit(std::move(op));
  emitted_.front().reported_as = op_name;
  emitted_.front().continues_last = continues_last;
  std::ranges::move(emitted_, std::back_inserter(into));
  emitted_.clear();
}

void Residency::emit(Operation op) {
  op.continues_last = !emitted_.empty();
  emitted_.push_back(std::move(op));
}

void Residency::apply(Operation& op, Mirror& mirror) {
  if (op.kind == OpKind::prefetch || op.kind == OpKind::fetch) {
    transfer(op, mirror);
  } else if (op.kind == OpKind::written) {
    if (op.on_device) make_room(op, mirror);
    // It takes its place among the reads and writes of that copy.
    op.output = View(op.on_device ? mirror.device : mirror.host);
    (op.on_device ? mirror.device_is_current : mirror.host_is_current) = true;
    if (op.exclusive) (op.on_device ? mirror.host_is_current : mirror.device_is_current) = false;
  } else if (op.kind == OpKind::free) {
    if (!mirror.host_is_current) {
      op.fail(
          fmt::format("the device holds the only current copy of '{}'; fetch it to the host first",
                      mirror.host->name));
    }
    give_up_room(op, mirror);
  } else {
    if (op.kind == OpKind::cache && !mirror.is_cached) {
      give_up_room(op, mirror);
      mirror.is_cached = true;
    }
    make_room(op, mirror);
  }
}

void Residency::transfer(Operation& op, Mirror& mirror) {
  if (op.stream.empty()) op.stream = op.kind == OpKind::fetch ? mirror.last_stream : "0";
  mirror.last_stream = op.stream;
  if (op.on_device) make_room(op, mirror);
  if (op.on_device ? mirror.device_is_current : mirror.host_is_current) {
    ++saved_copies_;
    saved_bytes_ += mirror.host->size();
  } else {
    copy(op, mirror, op.on_device);
  }
  // So that it ends only once the bytes are there, whichever stream brings them.
  op.inputs = {View(op.on_device ? mirror.device : mirror.host)};
}

// A copy to or from plain host memory uses the host's side; all else uses the device's.
void Residency::redirect(Operation& op) {
  const auto is_plain_host = [this](const View& view) {
    return memories_[view.memory()].kind == MemoryKind::host && mirror_of(view) == nullptr;
  };
  const bool on_host =
      op.kind == OpKind::copy && (is_plain_host(op.inputs[0]) || is_plain_host(op.output));
  const char* const side = on_host ? "host" : "device";
  const auto is_current = [on_host](const Mirror& mirror) {
    return on_host ? mirror.host_is_current : mirror.device_is_current;
  };

  Mirror* const written = op.output ? mirror_of(op.output) : nullptr;
  if (written != nullptr && !on_host) make_room(op, *written);
  op.for_each_read([&](View& view) {
    Mirror* const mirror = mirror_of(view);
    if (mirror == nullptr) return;
    if (!is_current(*mirror)) {
      op.fail(
          fmt::format("it would read stale data: the {0} has no current copy of '{1}'; prefetch or "
                      "fetch it to the {0} first",
                      side, view.tensor().name));
    }
    mirror->used = ++clock_;
    if (!on_host) view = View(mirror->device, view.axes());
  });
  if (written == nullptr) return;

  const bool writes_all = writes_whole_tensor(op);
  if (!writes_all && !is_current(*written)) {
    op.fail(
        fmt::format("it writes a part of '{1}', and the rest is stale on the {0}; prefetch it to "
                    "the {0}, or declare it written there, first",
                    side, written->host->name));
  }
  written->host_is_current = on_host;
  written->device_is_current = !on_host;
  if (!on_host) op.output = View(written->device, op.output.axes());
}

void Residency::copy(const Operation& op, Mirror& mirror, bool to_device) {
  emit({.kind = OpKind::copy,
        .inputs = {View(to_device ? mirror.host : mirror.device)},
        .output = View(to_device ? mirror.device : mirror.host),
        .where = op.where,
        .name = op.name,
        .part_of = op.part_of,
        .stream = op.stream,
        .after = op.after,
        .within = op.within,
        .iteration = op.iteration});
  ++(to_device ? copies_to_device_ : copies_to_host_);
  mirror.host_is_current = mirror.device_is_current = true;
}

void Residency::make_room(const Operation& op, Mirror& mirror) {
  mirror.used = ++clock_;
  if (mirror.device) return;
  if (mirror.is_cached) {
    claim_slot(op, mirror);
    return;
  }
  const auto device = std::make_shared<Tensor>(
      Tensor{mirror.host->name, fmt::format("{} ('{}')", op.where, mirror.host->name),
             mirror.host->shape, mirror.host->dtype, memories_[mirror.memory].name});
  placement_.place({device});
  mirror.device = device;
}

void Residency::claim_slot(const Operation& op, Mirror& mirror) {
  const Tensor& host = *mirror.host;
  if (host.size() > pool_.slot_size) {
    throw NoRoom(op.place(),
                 fmt::format("'{}' has {}, more than the {} of pool.slot_size", host.name,
                             to_text(host.size()), to_text(pool_.slot_size)),
                 std::nullopt, host.size() - pool_.slot_size);
  }
  std::vector<Slot>& slots = slots_[mirror.memory];
  auto slot = std::ranges::min_element(slots, {}, [&](const Slot& each) {
    if (each.owner == nullptr) return std::uint64_t{0};
    if (reads(op, *each.owner->host)) return ~std::uint64_t{0};
    return pool_.replacement == PoolReplacement::lru ? each.owner->used : each.owner->claimed;
  });
  if ((slots.empty() || slot->owner != nullptr) && slots.size() < pool_.slots) {
    const auto room = std::make_shared<Tensor>(Tensor{"slot",
                                                      op.where + " (a slot of the pool)",
                                                      {pool_.slot_size.count()},
                                                      DataType::u8,
                                                      memories_[mirror.memory].name});
    placement_.place({room});
    slot = slots.insert(slots.end(), {room, nullptr});
  }
  if (slot->owner != nullptr) {
    if (reads(op, *slot->owner->host)) {
      op.fail(fmt::format("its inputs fill the {} of pool.slots, and '{}' needs one too",
                          pool_.slots, host.name));
    }
    ++evictions_;
    give_up_room(op, *slot->owner);
  }

  Tensor device = *slot->room;
  device.name = host.name;
  device.shape = host.shape;
  device.dtype = host.dtype;
  mirror.device = std::make_shared<Tensor>(std::move(device));
  mirror.claimed = ++clock_;
  slot->owner = &mirror;
}

void Residency::give_up_room(const Operation& op, Mirror& mirror) {
  if (!mirror.device) return;
  if (!mirror.host_is_current) {
    ++write_backs_;
    copy(op, mirror, false);
  }
  if (mirror.is_cached) {
    std::ranges::find(slots_[mirror.memory], &mirror, &Slot::owner)->owner = nullptr;
  } else {
    placement_.release(*mirror.device);
  }
  mirror.device.reset();
  mirror.device_is_current = false;
}

}  // namespace millrace
