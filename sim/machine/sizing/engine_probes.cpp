#include "sim/machine/sizing/engine_probes.hpp"

#include <algorithm>

namespace millrace {
namespace {

constexpr std::uint64_t probed_elements = std::uint64_t{1} << 30U;

MatrixWork square_product(DataType type, std::uint64_t side) {
  return {.batches = 1,
          .m = side,
          .k = side,
          .n = side,
          .a = type,
          .b = type,
          .result = type,
          .input = size_of(type, side * side)};
}

VectorWork long_vector() {
  const Bytes bytes = size_of(DataType::f16, probed_elements);
  return {{{find_vector_function("relu"), probed_elements}}, DataType::f16, bytes, bytes};
}

// Two sets of the three operands fit, so that one can load while the other is in use.
std::uint64_t longest_side(DataType type, Bytes l1_size) {
  std::uint64_t side = 4096;
  while (side > 1 && size_of(type, 6 * side * side) > l1_size) side /= 2;
  return side;
}

double bytes_per_cycle(const EngineModel& engine, const Work& work) {
  if (!engine.accepts(work)) return 0;
  const EngineCost cost = engine.cost(work);
  return (cost.read + cost.written).real() / std::max(1.0, cost.cycles.real());
}

}  // namespace

double macs_per_cycle(const EngineModel& engine, DataType type) {
  const MatrixWork work = square_product(type, 1024);
  return engine.accepts(work) ? engine.full_rate(work) : 0;
}

double vector_lanes(const EngineModel& engine) {
  const Work work = long_vector();
  return engine.accepts(work) ? static_cast<double>(probed_elements) / engine.least_cycles(work)
                              : 0;
}

double l1_bytes_per_cycle(const EngineModel& engine, Bytes l1_size) {
  double most = bytes_per_cycle(engine, long_vector());
  for (const DataType type : {DataType::i8, DataType::bf16}) {
    const MatrixWork work = square_product(type, longest_side(type, l1_size));
    most = std::max(most, bytes_per_cycle(engine, work));
  }
  return most;
}

}  // namespace millrace
