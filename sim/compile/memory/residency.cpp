#include "sim/compile/memory/residency.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/compile/memory/no_room.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

namespace {

bool writes_whole_tensor(const Operation& op) {
  if (op.is(ops::scatter) || op.output.elements() != elements_of(op.output.tensor().shape))
    return false;
  if (!op.is(ops::write)) return true;
  const Accesses& accesses = op.get<Accesses>();
  const std::uint64_t places = accesses.places_in(op.output.bytes());
  return accesses.pattern != Pattern::random && accesses.count >= places &&
         accesses.stride <= accesses.size &&
         accesses.stride * (places - 1) + accesses.size == op.output.bytes();
}

View same_part_of(const View& whole, const View& part) {
  return {whole.shared_tensor(), part.axes(), whole.layout()};
}

bool reads(const Operation& op, const Tensor& tensor) {
  bool found = false;
  op.for_each_read([&](const View& view) { found = found || &view.tensor() == &tensor; });
  return found;
}

}  // namespace

void Residency::declare(const View& whole) {
  const Tensor& tensor = whole.tensor();
  if (tensor.mirror.empty()) return;
  const std::string where = tensor.where + ".mirror";
  const MemoryId memory = find_memory(memories_, tensor.mirror, where);
  if (whole.memory() != memories_.host() || memory == whole.memory()) {
    throw InputError(where, R"(a mirrored tensor is "in": "host", with its mirror on the device)");
  }
  mirrors_.emplace(&tensor, Mirror{whole, memory});
}

Residency::Mirror* Residency::mirror_of(const View& view) {
  const auto found = mirrors_.find(&view.tensor());
  return found == mirrors_.end() ? nullptr : &found->second;
}

void Residency::rewrite(Operation op, std::deque<Operation>& into) {
  const std::string_view op_name = op.op_name();
  const bool joins_last_row = op.origin.joins_last_row;
  const bool is_prefetch = op.is(ops::prefetch);
  if (op.is(OpKind::Category::mirror)) {
    Mirror& mirror = *mirror_of(op.inputs[0]);
    op.inputs.clear();
    apply(op, mirror);
    // All that is left of it is its place in the order.
    op.kind = op.kind->fence == OpKind::Fence::wait ? &ops::wait : &ops::pause;
    op.attributes = {};
    op.origin.reported_as = op_name;
  } else if (!mirrors_.empty()) {
    redirect(op);
  }
  // A prefetch that copies is that copy.
  if (!is_prefetch || emitted_.empty()) emit(std::move(op));
  emitted_.front().origin.reported_as = op_name;
  emitted_.front().origin.joins_last_row = joins_last_row;
  std::ranges::move(emitted_, std::back_inserter(into));
  emitted_.clear();
}

void Residency::emit(Operation op) {
  op.origin.joins_last_row = !emitted_.empty();
  emitted_.push_back(std::move(op));
}

void Residency::apply(Operation& op, Mirror& mirror) {
  const auto [on_device, is_exclusive] = op.get<MirrorSide>();
  if (op.is(ops::prefetch) || op.is(ops::fetch)) {
    transfer(op, mirror);
  } else if (op.is(ops::written)) {
    if (on_device) make_room(op, mirror);
    // It takes its place among the reads and writes of that copy.
    op.output = on_device ? mirror.device : mirror.host;
    (on_device ? mirror.device_is_current : mirror.host_is_current) = true;
    if (is_exclusive) (on_device ? mirror.host_is_current : mirror.device_is_current) = false;
  } else if (op.is(ops::free)) {
    if (!mirror.host_is_current) {
      op.fail(
          fmt::format("the device holds the only current copy of '{}'; fetch it to the host first",
                      mirror.host.tensor().name));
    }
    give_up_room(op, mirror);
  } else {
    if (op.is(ops::cache) && !mirror.is_cached) {
      give_up_room(op, mirror);
      mirror.is_cached = true;
    }
    make_room(op, mirror);
  }
}

void Residency::transfer(Operation& op, Mirror& mirror) {
  const bool on_device = op.get<MirrorSide>().on_device;
  std::optional<Label>& stream = op.order.stream;
  if (!stream && op.is(ops::fetch)) stream = mirror.last_stream;
  mirror.last_stream = stream = stream.value_or(default_stream_);
  if (on_device) make_room(op, mirror);
  if (on_device ? mirror.device_is_current : mirror.host_is_current) {
    ++stats_.saved_copies;
    stats_.saved_bytes += mirror.host.bytes();
  } else {
    copy(op, mirror, on_device);
  }
  // It reads the tensor, so that it ends only once the bytes are there, whichever stream brings
  // them.
  op.inputs = {on_device ? mirror.device : mirror.host};
}

// A copy to or from plain host memory uses the host's side; all else uses the device's.
void Residency::redirect(Operation& op) {
  const auto is_plain_host = [this](const View& view) {
    return memories_[view.memory()].kind == MemoryKind::host && mirror_of(view) == nullptr;
  };
  const bool on_host =
      op.is(ops::copy) && (is_plain_host(op.inputs[0]) || is_plain_host(op.output));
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
    if (!on_host) view = same_part_of(mirror->device, view);
  });
  if (written == nullptr) return;

  const bool writes_all = writes_whole_tensor(op);
  if (!writes_all && !is_current(*written)) {
    op.fail(
        fmt::format("it writes a part of '{1}', and the rest is stale on the {0}; prefetch it to "
                    "the {0}, or declare it written there, first",
                    side, written->host.tensor().name));
  }
  written->host_is_current = on_host;
  written->device_is_current = !on_host;
  if (!on_host) op.output = same_part_of(written->device, op.output);
}

void Residency::copy(const Operation& op, Mirror& mirror, bool to_device) {
  const Origin& origin = op.origin;
  emit({to_device ? copy_action(mirror.host, mirror.device)
                  : copy_action(mirror.device, mirror.host),
        {.where = origin.where,
         .name = origin.name,
         .part_of = origin.part_of,
         .iteration = origin.iteration},
        op.order});
  ++(to_device ? stats_.copies_to_device : stats_.copies_to_host);
  mirror.host_is_current = mirror.device_is_current = true;
}

void Residency::make_room(const Operation& op, Mirror& mirror) {
  mirror.used = ++clock_;
  if (mirror.device) return;
  if (mirror.is_cached) {
    claim_slot(op, mirror);
    return;
  }
  const Tensor& host = mirror.host.tensor();
  const Tensor device{host.name, fmt::format("{} ('{}')", op.origin.where, host.name), host.shape,
                      host.dtype};
  mirror.device = scratch_view(device, placement_.allocate(device, mirror.memory));
}

void Residency::claim_slot(const Operation& op, Mirror& mirror) {
  const Tensor& host = mirror.host.tensor();
  if (host.size() > pool_.slot_size) {
    throw NoRoom(op.place(),
                 fmt::format("'{}' has {}, more than the {} of pool.slot_size", host.name,
                             to_text(host.size()), to_text(pool_.slot_size)),
                 std::nullopt, host.size() - pool_.slot_size);
  }
  std::vector<Slot>& slots = slots_[mirror.memory];
  auto slot = std::ranges::min_element(slots, {}, [&](const Slot& each) {
    if (each.owner == nullptr) return std::uint64_t{0};
    if (reads(op, each.owner->host.tensor())) return ~std::uint64_t{0};
    return pool_.replacement == PoolReplacement::lru ? each.owner->used : each.owner->claimed;
  });
  if ((slots.empty() || slot->owner != nullptr) && slots.size() < pool_.slots) {
    const Tensor room{
        "slot", op.origin.where + " (a slot of the pool)", {pool_.slot_size.count()}, DataType::u8};
    slot = slots.insert(slots.end(), {placement_.allocate(room, mirror.memory), nullptr});
  }

  if (slot->owner != nullptr) {
    if (reads(op, slot->owner->host.tensor())) {
      op.fail(fmt::format("its inputs fill the {} of pool.slots, and '{}' needs one too",
                          pool_.slots, host.name));
    }
    ++stats_.evictions;
    give_up_room(op, *slot->owner);
  }

  mirror.device = scratch_view({host.name, host.where, host.shape, host.dtype}, slot->room);
  mirror.claimed = ++clock_;
  slot->owner = &mirror;
}

void Residency::give_up_room(const Operation& op, Mirror& mirror) {
  if (!mirror.device) return;
  if (!mirror.host_is_current) {
    ++stats_.write_backs;
    copy(op, mirror, false);
  }
  if (mirror.is_cached) {
    std::ranges::find(slots_[mirror.memory], &mirror, &Slot::owner)->owner = nullptr;
  } else {
    placement_.release(mirror.device.tensor(), *mirror.device.layout());
  }
  mirror.device = {};
  mirror.device_is_current = false;
}

}  // namespace millrace
