#pragma once

#include "sim/ir/kinds/field.hpp"
#include "sim/ir/loop_space.hpp"

namespace millrace {

// Convolutions and pools share these.

// `stride`, `pad` and `dilation`.
std::vector<OpField> window_fields();
// A pool's `kernel`, which is also its default stride.
OpField kernel_field();

// The shape that the window makes of an NHWC input.
Shape windowed_shape(const Operation& op, const Shape& input, std::uint64_t channels);

// Narrows the input of a strided 1 x 1 window to the rows and columns that it reads.
void skip_unread_pixels(Action& action);
// What a range of the output's rows (side 0) or columns (side 1) needs of the input's.
LoopSpace::AxisMap window_map(const Window& window, std::size_t side);

}  // namespace millrace
