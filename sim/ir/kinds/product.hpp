#pragma once

#include "sim/ir/kinds/field.hpp"
#include "sim/ir/loop_space.hpp"

namespace millrace {

// Matrix products and convolutions share these.

// The fields that follow the two operands: their scales, and those of any computation.
std::vector<OpField> product_fields();

// `weights` is the second operand's shape as [batches..., K, N].
void check_scales(const Operation& op, const Shape& weights);

// All of a product's work but for its dimensions.
MatrixWork product_work(const Action& action);

// Adds the scales to the inputs. `weights` and `extents` describe the second operand as
// [batches..., K, N].
void add_scale_maps(LoopSpace& space, const Action& action, const LoopSpace::AxisMaps& weights,
                    const Shape& extents);

}  // namespace millrace
