#include "sim/ir/loop_space.hpp"

namespace millrace {

LoopSpace::AxisMaps LoopSpace::loop_over(const Shape& shape,
                                         const std::vector<LoopName>& last_names) {
  AxisMaps maps;
  Shape& order = orders.emplace_back();
  for (const std::uint64_t extent : shape) {
    maps.push_back({{{loops.size(), 1}}});
    order.push_back(loops.size());
    const std::size_t after = shape.size() - loops.size();
    loops.push_back({extent, after > last_names.size() ? LoopName::batch
                                                       : last_names[last_names.size() - after]});
  }
  return maps;
}

LoopSpace::AxisMaps broadcast_maps(const Shape& shape, const LoopSpace::AxisMaps& to) {
  LoopSpace::AxisMaps maps(to.end() - static_cast<std::ptrdiff_t>(shape.size()), to.end());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) maps[i] = {};
  }
  return maps;
}

}  // namespace millrace
