#include "sim/runtime/commands/engine_command.hpp"

#include <algorithm>

namespace millrace {
namespace {

// The operands other than a product's second share the rest of the reads by their sizes.
PortLoads port_loads(const Action& tile, const EngineCost& cost,
                     const std::vector<MemoryId>& ports) {
  if (ports.empty()) return {};
  const View* const second = tile.is_product() ? &tile.inputs[1] : nullptr;
  const Bytes weights =
      second == nullptr ? 0_B : std::min(cost.read, cost.weights.value_or(second->bytes()));
  Bytes others;
  tile.for_each_read([&](const View& view) { others += &view == second ? 0_B : view.bytes(); });

  PortLoads loads(ports.size());
  const auto add = [&](const View& view, Bytes PortLoad::* flow, Bytes bytes) {
    const auto port = std::ranges::find(ports, view.memory());
    if (port != ports.end()) loads[port - ports.begin()].*flow += bytes;
  };
  tile.for_each_read([&](const View& view) {
    const Bytes share{
        scale_down((cost.read - weights).count(), view.bytes().count(), others.count())};
    add(view, &PortLoad::read, &view == second ? weights : share);
  });
  add(tile.output, &PortLoad::written, std::min(cost.written, tile.output.bytes()));
  return loads;
}

// Takes off what the engine finds in registers, or leaves there.
void spare_l1(const Action& tile, const Work& work, EngineCost& cost) {
  const auto take_off = [](Bytes& traffic, const View& view, Bytes bytes) {
    if (view.tensor().root().is_in_registers) traffic -= std::min(traffic, bytes);
  };
  const auto* const product = std::get_if<MatrixWork>(&work);
  const Bytes of_first = product != nullptr ? cost.first_operand(*product) : 0_B;
  tile.for_each_read([&](const View& view) {
    take_off(cost.read, view,
             product != nullptr && &view == &tile.inputs[0] ? of_first : view.bytes());
  });
  tile.for_each_output([&](const View& view) { take_off(cost.written, view, view.bytes()); });
}

}  // namespace

EngineCommand engine_command_of(const Task& tile, const Config& config, const Topology& topology) {
  EngineCommand command{tile.work()};
  command.cost = config.cores[tile.unit.index].engines[tile.unit.engine].model->cost(command.work);
  spare_l1(tile.action, command.work, command.cost);
  command.ported = port_loads(tile.action, command.cost, topology.ports_of(tile.unit));
  return command;
}

}  // namespace millrace
