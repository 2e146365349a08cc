#include "sim/runtime/fast_forward/long_transfers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/soc/soc.hpp"

namespace millrace {
namespace {

// A shorter copy is over before it could be seen to be steady.
constexpr std::uint64_t fewest_packets = 1U << 14U;

// The two ends of a message would not skip the same bytes, so its copies count as other tasks.
bool runs_on_dma(const Task& task) {
  return task.action.needs_a_unit() && task.unit.is_dma() && task.unit.kind != Unit::Kind::link_dma;
}

MemoryId memory_at(const MemoryMap& memories, Address address) {
  MemoryId id = 0;
  while (!memories[id].range().contains(address)) ++id;
  return id;
}

// The DMA engines come first among the units.
void add_bytes(Demand& demand, const MemoryMap& memories, std::size_t engine,
               const PacketWalker& copy, Bytes bytes) {
  demand.memories[memory_at(memories, copy.from())].read += bytes.count();
  demand.memories[memory_at(memories, copy.to())].written += bytes.count();
  demand.units[engine].bytes = {bytes.count(), bytes.count()};
}

}  // namespace

LongTransfers::LongTransfers(const Soc& soc, const DemandCounter& counter, Handlers handlers)
    : soc_(soc),
      counter_(counter),
      handlers_(std::move(handlers)),
      refresh_interval_(refresh_interval_of(soc.config())),
      observer_(soc.config(), soc.memory_map(), /*streams_drift=*/true) {}

void LongTransfers::start(const Task& task) {
  if (!runs_on_dma(task)) ++others_;
  start_over();
}

void LongTransfers::note_descriptor(std::uint64_t age, Unit unit, const Descriptor& descriptor) {
  if (descriptor.transfer.packets(soc_.dma(unit).params().packet) < fewest_packets) return;
  long_copies_.insert(age);
  start_over();
}

void LongTransfers::end(std::uint64_t age, const Task& task) {
  if (!runs_on_dma(task)) --others_;
  long_copies_.erase(age);
  start_over();
}

void LongTransfers::start_over() {
  const bool was_watching = due_ != Time::max();
  due_ = others_ == 0 && !long_copies_.empty() ? now() + refresh_interval_ : Time::max();
  if (was_watching) observer_.restart();
  skips_ = 0;
  // A request that is left standing could outlast the run, so an earlier one replaces it.
  if (was_watching || due_ != Time::max()) timer_.fire_by(now());
}

void LongTransfers::look() {
  if (now() < due_) return timer_.fire_by(due_);
  Boundary boundary = boundary_now();
  // Without progress, looking on would keep a run that has stalled from ending.
  if (std::exchange(packets_seen_, boundary.periods) == boundary.periods) return;
  timer_.fire_by(due_ = now() + refresh_interval_);
  if (!observer_.wants_snapshot_at(boundary)) return;

  TimeByCause waits;
  for (const DmaEngine* dma : soc_.dmas()) waits.add(dma->waits());
  std::optional<SteadyWindow> window =
      observer_.add({std::move(boundary), handlers_.tally(), waits});
  if (!window || !handlers_.may_skip()) return;
  if (const std::optional<Credit> credit = skip({std::move(*window), soc_.memory_map()})) {
    handlers_.on_skip(*credit);
    observer_.outdo(credit->window);
    ++skips_;
  }
}

Boundary LongTransfers::boundary_now() const {
  Boundary boundary{{0, now(), requests_so_far(soc_)}, counter_.nothing()};
  for (std::size_t i = 0; i < soc_.dmas().size(); ++i) {
    if (const PacketWalker* copy = soc_.dmas()[i]->current_copy()) {
      boundary.periods += copy->packets_done();
      add_bytes(boundary.demand, soc_.memory_map(), i, *copy, copy->bytes_done());
    }
  }
  return boundary;
}

// It goes on until the first of the copies has almost ended.
std::optional<Credit> LongTransfers::skip(const TrustedWindow& trusted) {
  const SteadyWindow& window = trusted.window;
  const auto packets_of = [&window](std::size_t engine) {
    return static_cast<double>(window.last->tally.units[engine].traffic.reads.issued -
                               window.first->tally.units[engine].traffic.reads.issued);
  };
  // No compiler vouches that these periods are equal, and the banks that they meet change along the
  // copy. So the first windows stand for little.
  double windows = std::min(trusted.allowance / window.length().real(), std::pow(3.0, skips_ + 1));
  for (std::size_t i = 0; i < soc_.dmas().size(); ++i) {
    const PacketWalker* copy = soc_.dmas()[i]->current_copy();
    if (copy != nullptr && packets_of(i) > 0)
      windows = std::min(windows, static_cast<double>(copy->packets_left() - 1) / packets_of(i));
  }
  if (windows < 0.5) return std::nullopt;

  Demand demand = counter_.nothing();
  std::uint64_t skipped = 0;
  for (std::size_t i = 0; i < soc_.dmas().size(); ++i) {
    PacketWalker* copy = soc_.dmas()[i]->current_copy();
    if (copy == nullptr) continue;
    const auto packets = static_cast<std::uint64_t>(windows * packets_of(i));
    const Bytes before = copy->bytes_done();
    copy->skip(packets);
    add_bytes(demand, soc_.memory_map(), i, *copy, copy->bytes_done() - before);
    skipped += packets;
  }
  return Credit(window, skipped, std::move(demand));
}

}  // namespace millrace
