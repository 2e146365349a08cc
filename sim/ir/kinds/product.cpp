#include "sim/ir/kinds/product.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {

std::vector<OpField> product_fields() {
  using fields::Form;
  const OpField scales{
      "scales",
      {Form::texts},
      "The scales and zero points of the second operand.",
      [](const FieldValue& value, Operation& op) {
        std::ranges::move(value.views(), std::back_inserter(op.inputs));
      },
      [](const Operation& op, ValueWriter& writer) {
        return op.inputs.size() > 2 ? writer.texts_of(std::span(op.inputs).subspan(2)) : Json();
      }};
  const OpField keep_sums{
      "keep_sums",
      {Form::flag},
      "The sums stay in the engine for its next tile.",
      [](const FieldValue& value, Operation& op) { op.keeps_sums = value.node.flag(); },
      [](const Operation& op, ValueWriter&) { return op.keeps_sums ? Json(true) : Json(); }};
  const OpField follows{
      "follows",
      {Form::flag},
      "It is not the first tile of its operation.",
      [](const FieldValue& value, Operation& op) { op.origin.is_later_tile = value.node.flag(); },
      [](const Operation& op, ValueWriter&) {
        return op.origin.is_later_tile ? Json(true) : Json();
      }};
  return std::vector{scales} + fields::computation() + std::vector{keep_sums, follows};
}

void check_scales(const Operation& op, const Shape& weights) {
  constexpr std::size_t most_scales = 4;
  if (op.inputs.size() > 2 + most_scales) {
    op.fail(fmt::format("'scales' takes at most {} tensors", most_scales));
  }
  for (const View& scales : std::span(op.inputs).subspan(2)) {
    const Shape shape = scales.shape();
    bool is_valid = shape.size() <= weights.size();
    for (std::size_t back = 1; is_valid && back <= shape.size(); ++back) {
      const std::uint64_t count = shape[shape.size() - back];
      const std::uint64_t extent = weights[weights.size() - back];
      const bool may_group = back == 2 || (back == 1 && !scales.tensor().is_packed());
      is_valid = count == 1 || count == extent || (may_group && count < extent);
    }
    if (is_valid) continue;
    op.fail(fmt::format(
        "got {}; expected scales of [groups along K, groups along N], at most {}, and with 1 or "
        "N groups along N if they have under 8 bits",
        describe(scales), to_text(weights)));
  }
}

MatrixWork product_work(const Action& action) {
  return {.a = action.inputs[0].dtype(),
          .b = action.inputs[1].dtype(),
          .result = action.output.dtype(),
          .addend = action.addend ? action.addend->bytes() : Bytes{},
          .input = action.inputs[0].bytes(),
          .b_comes_by_port = !action.inputs[1].is_in_l1(),
          .keeps_sums = action.keeps_sums};
}

void add_scale_maps(LoopSpace& space, const Action& action, const LoopSpace::AxisMaps& weights,
                    const Shape& extents) {
  for (const View& scales : std::span(action.inputs).subspan(2)) {
    const Shape shape = scales.shape();
    LoopSpace::AxisMaps& maps = space.inputs.emplace_back(broadcast_maps(shape, weights));
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const std::uint64_t extent = extents[extents.size() - shape.size() + i];
      if (shape[i] != 1 && shape[i] != extent) maps[i].grouped = extent;
    }
  }
}

}  // namespace millrace
