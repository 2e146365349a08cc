#include "sim/runtime/fast_forward/demand.hpp"

#include "sim/runtime/commands/engine_command.hpp"

namespace millrace {
namespace {

// Unsigned numbers wrap around, so this subtracts too.
void add_times(std::uint64_t& sum, std::uint64_t more, std::int64_t factor) {
  sum += more * static_cast<std::uint64_t>(factor);
}

void add_times(Demand::Flows& sum, Demand::Flows more, std::int64_t factor) {
  add_times(sum.read, more.read, factor);
  add_times(sum.written, more.written, factor);
}

}  // namespace

void RowWork::add(const RowWork& other, std::int64_t factor) {
  add_times(macs, other.macs, factor);
  compute_cycles += other.compute_cycles * static_cast<std::uint64_t>(factor);
  bytes += other.bytes * static_cast<std::uint64_t>(factor);
  usage.add(other.usage, static_cast<double>(factor));
}

void Demand::add(const Demand& other, std::int64_t factor) {
  for (std::size_t i = 0; i < memories.size(); ++i)
    add_times(memories[i], other.memories[i], factor);
  for (std::size_t i = 0; i < units.size(); ++i) {
    add_times(units[i].bytes, other.units[i].bytes, factor);
    for (const auto count : {&OfUnit::commands, &OfUnit::index_bytes, &OfUnit::multicast_bytes,
                             &OfUnit::macs, &OfUnit::compute_cycles})
      add_times(units[i].*count, other.units[i].*count, factor);
  }
  work.add(other.work, factor);
  for (const auto count : {&Demand::launches, &Demand::fences, &Demand::core_accesses})
    add_times(this->*count, other.*count, factor);
  progress += other.progress * static_cast<double>(factor);
}

DemandCounter::DemandCounter(const Config& config, const Topology& topology,
                             const EnergyMeter& energy)
    : config_(config), topology_(topology), energy_(energy) {
  const std::vector<Unit> units = all_units(config);
  unit_count_ = units.size();
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (units[i].kind == Unit::Kind::accesses) first_engines_.push_back(i + 1);
  }
}

Demand DemandCounter::nothing() const {
  return {std::vector<Demand::Flows>(topology_.memories().size()),
          std::vector<Demand::OfUnit>(unit_count_)};
}

std::size_t DemandCounter::index_of(Unit unit) const {
  if (unit.kind == Unit::Kind::engine) return first_engines_[unit.index] + unit.engine;
  return dma_index(config_, unit);
}

MemoryId DemandCounter::server_of(const View& view) const {
  const MemoryId id = view.memory();
  return id == topology_.memories().dram() ? topology_.cache().value_or(id) : id;
}

RowWork DemandCounter::count(const Task& task, Demand& demand) const {
  if (task.action.kind->fence != OpKind::Fence::none) ++demand.fences;
  if (!task.action.needs_a_unit()) return {};
  if (task.unit.kind == Unit::Kind::accesses) {
    ++demand.core_accesses;
    return {};
  }
  ++demand.units[index_of(task.unit)].commands;
  const RowWork work =
      task.action.is_compute() ? count_tile(task, demand) : count_move(task, demand);
  demand.work.add(work);
  return work;
}

RowWork DemandCounter::count_tile(const Task& task, Demand& demand) const {
  const auto [told, cost, ported] = engine_command_of(task, config_, topology_);
  const std::vector<MemoryId>& ports = topology_.ports_of(task.unit);
  const Demand::Flows all{cost.read.count(), cost.written.count()};
  Demand::Flows& l1 = demand.memories[topology_.memories().l1_of(task.unit.index)];
  add_times(l1, all, 1);
  for (std::size_t i = 0; i < ported.size(); ++i) {
    const Demand::Flows outside{ported[i].read.count(), ported[i].written.count()};
    add_times(demand.memories[ports[i]], outside, 1);
    add_times(l1, outside, -1);
  }
  Demand::OfUnit& engine = demand.units[index_of(task.unit)];
  add_times(engine.bytes, all, 1);
  engine.macs += macs_of(told);
  engine.compute_cycles += cost.cycles.count();
  RowWork work{macs_of(told), cost.cycles};
  energy_.count_tile(work.usage, told, cost, ported);
  return work;
}

RowWork DemandCounter::count_move(const Task& task, Demand& demand) const {
  const Action& move = task.action;
  const std::uint64_t bytes = move.moved_bytes().count();
  Demand::OfUnit& dma = demand.units[index_of(task.unit)];
  add_times(dma.bytes, {bytes, bytes}, 1);
  demand.memories[server_of(move.inputs[0])].read += bytes;
  move.for_each_output(
      [&](const View& view) { demand.memories[server_of(view)].written += bytes; });
  dma.multicast_bytes += bytes * move.more_outputs.size();
  if (!move.is(ops::copy)) {
    const View& indices = move.inputs[1];
    for (std::uint64_t* count :
         {&dma.bytes.read, &dma.index_bytes, &demand.memories[server_of(indices)].read})
      *count += indices.bytes().count();
  }
  RowWork work{.bytes = Bytes{bytes}};
  energy_.count_move(work.usage, task);
  return work;
}

}  // namespace millrace
