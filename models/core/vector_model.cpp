#include "models/core/vector_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace millrace {

VectorModel::VectorModel() {
  std::ranges::transform(vector_functions, passes.begin(), &VectorFunction::passes);
}

Parameters VectorModel::parameters() {
  Parameters list{
      {"lanes", param::Count{&lanes, 1, 1U << 20U},
       "Elements of up to 32 bits that one operation handles in a cycle.",
       KeyRole{KeyScaling::hardware}},
      {"mac_rate", param::Real{&mac_rate, 0, 64},
       "Multiply-accumulates of a lane in a cycle, for convolutions and matmuls; 0 refuses those.",
       no_role},
      {"mac_bits", param::Count{&mac_bits, 2, 64},
       "The widest operands that have `mac_rate`. Those of twice the bits have half of it.",
       no_role},
      clock_parameter(clock),
  };
  for (std::size_t i = 0; i < vector_functions.size(); ++i) {
    list.push_back(
        {fmt::format("passes.{}", vector_functions[i].name), param::Count{&passes[i], 1, 1024},
         fmt::format("Lane operations for an element: {}.", vector_functions[i].steps), no_role});
  }
  return list;
}

void VectorModel::check() const {
  check_mac_rate("mac_rate", mac_rate);
}

std::uint64_t VectorModel::steps_of_a_mac(const MatrixWork& work) const {
  return ceil_div(std::max(info(work.a).bits, info(work.b).bits), mac_bits);
}

// Each lane sums one output in a register, and each operand is read once.
EngineCost VectorModel::product_cost(const MatrixWork& work) const {
  const std::uint64_t outputs = work.batches * work.m * work.n;
  const auto steps = static_cast<double>(ceil_div(outputs, lanes) * work.k * steps_of_a_mac(work));
  return {.cycles = Cycles{static_cast<std::uint64_t>(std::ceil(steps / mac_rate))},
          .read = work.input + size_of(work.b, work.batches * work.k * work.n) + work.addend,
          .written = size_of(work.result, outputs)};
}

std::uint64_t VectorModel::peak_macs_per_cycle() const {
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(lanes) * mac_rate));
}

EngineCost VectorModel::cost(const Work& work) const {
  if (const auto* matrix = std::get_if<MatrixWork>(&work)) return product_cost(*matrix);
  const auto& vector = std::get<VectorWork>(work);
  const std::uint64_t lanes_per_element = ceil_div(info(vector.widest).bits, 32);
  EngineCost cost{.read = vector.read, .written = vector.written};
  for (const VectorWork::Step& step : vector.steps) {
    const std::uint64_t rounds = ceil_div(step.elements * lanes_per_element, lanes);
    cost.cycles += Cycles{rounds * step.passes(passes[step.function - vector_functions.data()])};
  }
  return cost;
}

double VectorModel::least_cycles(const Work& work) const {
  double operations = 0;
  if (const auto* matrix = std::get_if<MatrixWork>(&work)) {
    operations = static_cast<double>(macs_of(work)) * static_cast<double>(steps_of_a_mac(*matrix)) /
                 mac_rate;
  } else {
    for (const VectorWork::Step& step : std::get<VectorWork>(work).steps) {
      const std::uint64_t each = step.passes(passes[step.function - vector_functions.data()]);
      operations += static_cast<double>(step.elements) * static_cast<double>(each);
    }
  }
  return operations / static_cast<double>(lanes);
}

std::string VectorModel::summary() const {
  return fmt::format("vector, {} lanes", lanes);
}

}  // namespace millrace
