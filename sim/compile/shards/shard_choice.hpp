#pragma once

#include <span>

#include "sim/compile/context.hpp"

namespace millrace {

// Chooses how to shard the result of `maker`, whose other operands are bound. Each core will
// compute its own shard, so the cuts are also the division of the work. They follow the layouts of
// the inputs wherever that saves more than it costs, which keeps a chain of operations in one
// layout.
Cuts choose_result_cuts(const CompileContext& context, const Operation& maker, const Shape& units,
                        std::span<const Operation> later);

// Chooses the first of the consecutive cores that hold so many shards: those nearest to what
// `maker` reads, or for weights, which have none, to all cores.
std::size_t choose_first_core(const CompileContext& context, const Operation* maker,
                              std::size_t shards);

// Chooses how to shard weights that stay on chip. They are cut along the outputs of `reader`.
Cuts choose_weight_cuts(const CompileContext& context, const Operation& reader, const View& weights,
                        const Shape& units);

}  // namespace millrace
