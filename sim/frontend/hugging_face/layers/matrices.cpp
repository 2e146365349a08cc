#include "sim/frontend/hugging_face/layers/matrices.hpp"

#include <fmt/core.h>

#include "sim/io/errors.hpp"

namespace millrace {

StoredMatrix Matrices::declare(const std::string& name, const Shape& shape,
                               const WeightFormat& format) {
  StoredMatrix matrix{format, builder_.weights(name + ".weight", shape, format.dtype)};
  const std::size_t rows = shape.size() - 2;
  for (const ScaleFormat& scales : format.scales) {
    Shape blocks = shape;
    blocks[rows] = ceil_div(shape.back(), scales.inputs);
    blocks.back() = ceil_div(shape[rows], scales.outputs);
    matrix.scales.push_back(builder_.declare(fmt::format("{}.{}", name, scales.name), blocks,
                                             scales.dtype, Role::weights));
  }
  return matrix;
}

StoredMatrix Matrices::one_of(const StoredMatrix& stack, std::uint64_t index) {
  const auto own = [&](const View& all) {
    const Shape shape = all.shape();
    return builder_.reshape(all.narrowed(0, index, 1), {shape[1], shape[2]});
  };
  StoredMatrix matrix{stack.format, own(stack.weights)};
  for (const View& scales : stack.scales) matrix.scales.push_back(own(scales));
  return matrix;
}

View Matrices::multiply(const std::string& name, const View& x, const StoredMatrix& matrix,
                        Steps then, const View& to) {
  std::vector<View> inputs{input_for(name + ".input", x, matrix.format), matrix.weights};
  inputs.insert(inputs.end(), matrix.scales.begin(), matrix.scales.end());
  return builder_.add(
      name,
      {.kind = &ops::matmul,
       .inputs = std::move(inputs),
       .output = to ? to : builder_.temporary(name, {x.shape()[0], matrix.weights.shape()[0]}),
       .attributes = MatmulForm{.transposes_b = true},
       .then = std::move(then)});
}

View Matrices::multiply_backwards(const std::string& name, const View& x,
                                  const StoredMatrix& matrix, const View& to) {
  std::vector<View> inputs{x, matrix.weights};
  for (const View& scales : matrix.scales) {
    Shape shape = scales.shape();
    std::swap(shape[shape.size() - 2], shape.back());
    inputs.push_back(builder_.reshape(scales, shape));
  }
  return builder_.add(name, {.kind = &ops::matmul, .inputs = std::move(inputs), .output = to});
}

View Matrices::input_for(const std::string& name, const View& x, const WeightFormat& weights) {
  if (!weights.input || info(x.dtype()).bits <= info(weights.input->dtype).bits) return x;
  const InputFormat& format = *weights.input;
  if (last_input_ && last_input_->source == x && last_input_->format == format) {
    return last_input_->result;
  }
  View source = x;
  View scales;
  if (format.is_dynamic) {
    const std::uint64_t width = x.shape()[1];
    if (format.group < width && width % format.group == 0) {
      source = builder_.reshape(x, {x.elements() / format.group, format.group});
    }
    scales = builder_.apply(
        name + "_scales", "reduce_max", {source},
        builder_.declare(name + "_scales", {source.shape()[0], 1}, DataType::f32, Role::temporary));
  } else {
    scales = builder_.declare(name + "_scale", {1}, DataType::f32, Role::weights);
  }
  const View result =
      builder_.apply(name, "requantize", {source, scales},
                     builder_.declare(name, source.shape(), format.dtype, Role::temporary));
  last_input_ = {x, format, builder_.reshape(result, x.shape())};
  return last_input_->result;
}

View Matrices::look_up(const std::string& name, const StoredMatrix& table, const View& ids) {
  View rows = builder_.gather(name, table.weights, ids);
  if (table.scales.empty()) return rows;
  const Shape shape = table.weights.shape();
  const std::uint64_t groups = table.scales[0].shape()[0];
  const auto check = [&](bool is_modelled) {
    if (is_modelled) return;
    throw InputError(builder_.where(),
                     fmt::format("'{}' is an embedding table whose rows do not fall into groups "
                                 "of whole bytes with scales of their own, which is not modelled",
                                 name));
  };
  check(shape[1] % groups == 0 && shape[1] / groups * info(rows.dtype()).bits % 8 == 0);
  std::vector<View> inputs{builder_.reshape(rows, {ids.elements(), groups, shape[1] / groups})};
  for (const View& scales : table.scales) {
    if (scales.elements() == 1) {
      inputs.push_back(scales);
      continue;
    }
    check(scales.shape() == Shape{groups, shape[0]} && !scales.tensor().is_packed());
    // A head that is tied to the table reads the same bytes in the other order.
    const View own = builder_.gather(name, builder_.reshape(scales, {shape[0], groups}), ids);
    inputs.push_back(builder_.reshape(own, {ids.elements(), groups, 1}));
  }
  return builder_.reshape(builder_.apply(name + "_dequantize", "requantize", inputs), rows.shape());
}

}  // namespace millrace
