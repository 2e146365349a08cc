#pragma once

#include <array>

#include "sim/frontend/hugging_face/quantisation/quantisation.hpp"

namespace millrace {

// The formats in which short blocks of narrow floats share an 8-bit scale.
enum class BlockScaled { mxfp4, mxfp8, nvfp4 };
inline constexpr auto block_scaled_names =
    std::to_array<std::string_view>({"mxfp4", "mxfp8", "nvfp4"});

// An MX block has 32 elements and a power of two. An NVFP4 block has 16 and an FP8 scale, and the
// whole matrix has a further scale.
inline WeightFormat block_scaled(BlockScaled kind, bool quantises_input = false) {
  WeightFormat format{kind == BlockScaled::mxfp8 ? DataType::f8 : DataType::f4,
                      {{"scales", DataType::u8, 32}}};
  if (kind == BlockScaled::nvfp4) {
    format.scales = {{"scales", DataType::f8, 16},
                     {"global_scale", DataType::f32, ungrouped, ungrouped}};
  }
  if (quantises_input) format.input = {format.dtype, true, format.scales[0].inputs};
  return format;
}

}  // namespace millrace
