#pragma once

#include "models/core/engine_model.hpp"

namespace millrace {

// These measure an engine of any kind by the cost of work that keeps it full. Each gives 0 for an
// engine that takes no such work.
double macs_per_cycle(const EngineModel& engine, DataType type);
double vector_lanes(const EngineModel& engine);
// The bytes in each of its cycles that it needs of an L1 of that size, for square products or for
// a function of one 16-bit operand.
double l1_bytes_per_cycle(const EngineModel& engine, Bytes l1_size);

}  // namespace millrace
