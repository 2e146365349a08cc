#include "sim/compile/lower/dma_selector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <deque>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// The output's memory comes first. Shards are left out, since each piece finds its own engine.
std::vector<MemoryId> memories_of(const Operation& op) {
  std::vector<MemoryId> memories;
  const auto add = [&](const View& view) {
    if (view && !view.is_sharded()) memories.push_back(view.memory());
  };
  add(op.output);
  op.for_each_read(add);

  return memories;
}

void check_core_and_network(const Operation& op, const Config& config) {
  if (op.network >= config.fabric.network_count()) {
    op.fail(fmt::format(
        "there is no network {}; this fabric has {}", op.network,
        config.fabric.is_network()
            ? fmt::format("0 to {}, which fabric.networks lists", config.fabric.network_count() - 1)
            : "only 0, being a crossbar"));
  }
  if (op.directives.core && *op.directives.core >= config.cores.size()) {
    op.fail(fmt::format("there is no core {}; this machine has 0 to {}", *op.directives.core,
                        config.cores.size() - 1));
  }
}

}  // namespace

std::optional<MemoryId> DmaSelector::first_unreached(Unit unit, const Operation& op) const {
  for (const MemoryId memory : memories_of(op)) {
    if (!topology_.reaches(unit, memory)) return memory;
  }
  return std::nullopt;
}

// Lists the engines that stand at these memories. None does if all of them are on the fabric.
std::vector<Unit> DmaSelector::natural_dmas(const std::vector<MemoryId>& memories) const {
  std::vector<Unit> units;
  for (const MemoryId id : memories) {
    if (memories_[id].kind == MemoryKind::host) return {{Unit::Kind::pcie_dma}};
    if (memories_[id].kind == MemoryKind::l1) units.push_back(Unit::dma_of(memories_[id].index));
  }
  return units;
}

std::optional<Unit> DmaSelector::named_dma(const Operation& op) const {
  check_core_and_network(op, config_);
  if (op.directives.core && !op.directives.via.empty()) op.fail("give either 'core' or 'via'");
  if (op.directives.core) return Unit::dma_of(*op.directives.core);
  if (op.directives.via.empty()) return std::nullopt;
  std::vector<std::string> names;
  for (const Unit unit : dma_units(config_)) {
    names.push_back(unit.name(config_));
    if (names.back() == op.directives.via || names.back() == op.directives.via + ".dma")
      return unit;
  }
  op.fail("via: " + unknown_name("DMA engine", op.directives.via, names));
}

// A channel runs its copies in order, so each direction has its own: the even ones, or the odd.
Unit DmaSelector::next_pcie_channel(bool to_host) {
  const std::size_t channels = config_.host_side->pcie.channels;
  const std::size_t first = to_host && channels > 1 ? 1 : 0;
  return {Unit::Kind::pcie_dma, first + 2 * (pcie_turns_[first]++ % ceil_div(channels - first, 2))};
}

Unit DmaSelector::copying_core(const Operation& op) const {
  if (op.directives.core) op.fail("give either 'core' or 'via'");
  Operation on_core = op;
  const char* const end = op.directives.via.data() + op.directives.via.size();
  const auto [stop, error] =
      std::from_chars(op.directives.via.data() + op.directives.via.find(':') + 1, end,
                      on_core.directives.core.emplace());
  if (error != std::errc{} || stop != end)
    op.fail(fmt::format("via: got '{}'; expected core:N, with the number of a core",
                        op.directives.via));
  return {Unit::Kind::accesses, *required_core(on_core)};
}

Unit DmaSelector::next_free_dma(CompileContext& instance) {
  const std::size_t engines = config_.system_dma.count;
  return engines > 0
             ? Unit{Unit::Kind::system_dma, turn_++ % engines}
             : Unit::dma_of(instance.first_core + instance.moves_by_cores++ % instance.cores);
}

// The engine at the source sends a multicast, or else the one at its first destination in an L1.
Unit DmaSelector::multicasting_dma(const Operation& op, CompileContext& instance) {
  if (!config_.fabric.multicast) {
    op.fail(
        "a list in 'to' is a multicast, which this fabric lacks; set fabric.multicast to true, "
        "or copy to each destination in turn");
  }
  const MemoryId source = op.inputs[0].memory();
  std::vector<MemoryId> memories{source};
  op.for_each_output([&](const View& view) { memories.push_back(view.memory()); });
  if (std::count(memories.begin() + 1, memories.end(), memories_.host()) != 0)
    op.fail("a multicast to the host's memory is not modelled; copy there apart");

  std::optional<Unit> unit = named_dma(op);
  if (!unit && source == memories_.host()) unit = next_pcie_channel(false);
  if (!unit) {
    const std::vector<Unit> units = natural_dmas(memories);
    unit = units.empty() ? next_free_dma(instance) : units.front();
  }
  if (!topology_.reaches(*unit, source)) {
    op.fail(fmt::format("{} cannot read {}; without 'via' or 'core' an engine that can is chosen",
                        unit->name(config_), memories_[source].name));
  }
  op.for_each_output([&](const View& view) {
    if (!topology_.multicasts_to(*unit, view.memory())) refuse(op, *unit, view.memory(), source);
  });
  return *unit;
}

Unit DmaSelector::choose(const Operation& op, CompileContext& instance) {
  if (op.is_core_copy()) return copying_core(op);
  if (op.is_multicast()) return multicasting_dma(op, instance);
  const std::vector<MemoryId> memories = memories_of(op);
  const std::optional<Unit> named = named_dma(op);
  const std::vector<Unit> units = named ? std::vector{*named} : natural_dmas(memories);
  if (!named && std::ranges::count(memories, memories_.link()) != 0)
    op.fail("the interconnect holds no tensors; use 'send', 'receive' or a collective");
  if (units.empty()) return next_free_dma(instance);
  for (const Unit unit : units) {
    if (first_unreached(unit, op)) continue;
    if (named || unit.kind != Unit::Kind::pcie_dma) return unit;
    return next_pcie_channel(memories_[op.output.memory()].kind == MemoryKind::host);
  }

  const MemoryId unreached = *first_unreached(units[0], op);
  if (named) {
    op.fail(
        fmt::format("{} cannot address {}; without 'via' or 'core' an engine that can is chosen",
                    named->name(config_), memories_[unreached].name));
  }
  const auto at_unit = std::ranges::find_if(memories, [&](MemoryId id) {
    return !natural_dmas({id}).empty() && topology_.reaches(units[0], id);
  });
  refuse(op, units[0], unreached, *at_unit);
}

std::optional<std::size_t> DmaSelector::required_core(const Operation& op) const {
  check_core_and_network(op, config_);
  std::optional<std::size_t> core = op.directives.core;
  for (const MemoryId id : memories_of(op)) {
    if (!core && memories_[id].kind == MemoryKind::l1) core = memories_[id].index;
  }
  const Unit dma = Unit::dma_of(core.value_or(0));
  if (const std::optional<MemoryId> unreached = first_unreached(dma, op)) {
    refuse(op, dma, *unreached, memories_.l1_of(dma.index));
  }
  return core;
}

// Finds the shortest chain of copies, by a breadth-first search.
std::string DmaSelector::route(MemoryId from, MemoryId to) const {
  std::vector<std::string> routes(memories_.size());
  routes[from] = memories_[from].name;
  for (std::deque<MemoryId> frontier{from}; !frontier.empty(); frontier.pop_front()) {
    const MemoryId here = frontier.front();
    for (MemoryId next = 0; next < memories_.size(); ++next) {
      if (!routes[next].empty() || next == memories_.link()) continue;
      const std::vector<Unit> units = natural_dmas({here, next});
      const auto joins = [&](Unit unit) {
        return topology_.reaches(unit, here) && topology_.reaches(unit, next);
      };
      if (!units.empty() && std::ranges::none_of(units, joins)) continue;
      routes[next] = routes[here] + " -> " + memories_[next].name;
      frontier.push_back(next);
    }
  }
  return routes[to];
}

void DmaSelector::refuse(const Operation& op, Unit unit, MemoryId memory, MemoryId other) const {
  const bool is_host = unit.kind == Unit::Kind::pcie_dma;
  std::string message =
      fmt::format("{} cannot address {}", is_host ? "the host" : fmt::format("core {}", unit.index),
                  memories_[memory].name);
  const bool is_written = op.any_output([&](const View& view) { return view.memory() == memory; });
  const std::string way = is_written ? route(other, memory) : route(memory, other);
  message += way.empty() ? ", and no chain of copies joins them" : "; copy along " + way;
  if (is_host) {
    message += fmt::format(", or add \"{}\" to host.reaches", memories_[memory].group());
  } else if (memories_[memory].kind == MemoryKind::l1) {
    message += ", or set cores.reaches_other_l1";
  }
  op.fail(message);
}

}  // namespace millrace
