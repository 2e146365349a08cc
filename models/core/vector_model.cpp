#include "models/core/vector_model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace {

VectorModel::VectorModel() {
  std::ranges::transform(vector_functions, passes.begin(), &VectorFunction::passes);
}

Parameters VectorModel::parameters() {
  Parameters list{
      {"lanes", param::Count{&lanes, 1, 1U << 20U},
       "Elements of up to 32 bits that one operation handles in a cycle."},
      clock_parameter(clock),
  };
  for (std::size_t i = 0; i < vector_functions.size(); ++i) {
    list.push_back({fmt::format("passes.{}", vector_functions[i].name),
                    param::Count{&passes[i], 1, 1024},
                    fmt::format("Lane operations for an element: {}.", vector_functions[i].steps)});
  }
  return list;
}

EngineCost VectorModel::cost(const Work& work) const {
  const auto& vector = std::get<VectorWork>(work);
  const std::uint64_t lanes_per_element = ceil_div(info(vector.widest).bits, 32);
  EngineCost cost{.read = vector.read, .written = vector.written};
  for (const VectorWork::Step& step : vector.steps) {
    const std::uint64_t rounds = ceil_div(step.elements * lanes_per_element, lanes);
    cost.cycles += Cycles{rounds * passes[step.function - vector_functions.data()]};
  }
  return cost;
}

std::string VectorModel::summary() const {
  return fmt::format("vector, {} lanes", lanes);
}

}  // namespace millrace
