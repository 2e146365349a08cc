#include "sim/frontend/hugging_face/layers/stack.hpp"

namespace millrace {
namespace {

Steps after_bias(const View& bias, const Steps& then) {
  return bias ? Steps{fused("add", {bias})} + then : then;
}

}  // namespace

View Stack::linear(const std::string& name, std::string_view matrix, const View& x,
                   std::uint64_t width, bool has_bias, const Steps& then) {
  const StoredMatrix stored = matrices.declare(name, {width, x.shape()[1]}, format_of(matrix));
  const View bias = has_bias ? builder.weights(name + ".bias", {width}) : View();
  return matrices.multiply(name, x, stored, after_bias(bias, then));
}

View Stack::norm(const std::string& name, const View& x, const Steps& then) {
  std::vector<View> inputs{x};
  if (model.norms_have_weights) {
    const Shape width{x.shape().back()};
    inputs.push_back(builder.weights(name + ".weight", width));
    if (model.norm == "layer_norm") inputs.push_back(builder.weights(name + ".bias", width));
  }
  return builder.apply(name, model.norm, inputs, {}, then);
}

View Stack::sum_over_chips(const std::string& name, const View& part) {
  if (run.split.tensor == 1) return part;
  return builder.collective(name + ".all_reduce", ops::all_reduce,
                            builder.cast(name + "_cast", part, run.dtype), part.shape());
}

Steps Stack::activation() const {
  Steps steps;
  for (const std::string_view function : model.activation) steps.push_back(fused(function));
  return steps;
}

FeedForward Stack::declare_mlp(const std::string& name, const std::string& kind,
                               std::uint64_t width, std::uint64_t inner,
                               std::optional<std::uint64_t> count) {
  const auto declare = [&](const std::string& part, Shape shape) {
    if (count) shape.insert(shape.begin(), *count);
    FeedForward::Projection projection{
        matrices.declare(name + '.' + part, shape, format_of(kind + part))};
    shape.pop_back();
    if (model.mlp_bias) projection.bias = builder.weights(name + '.' + part + ".bias", shape);
    return projection;
  };
  FeedForward weights;
  if (model.is_gated) weights.gate = declare("gate", {inner, width});
  weights.up = declare("up", {inner, width});
  weights.down = declare("down", {width, inner});
  return weights;
}

// The gate and up projections are two products, so that the gating fuses into the second.
View Stack::mlp(const std::string& name, const View& x, const FeedForward& weights,
                const Steps& then, const View& to) {
  const Steps clamp = model.clamps_mlp ? Steps{fused("clip")} : Steps{};
  Steps finish = clamp + activation();
  if (model.is_gated) {
    const View gate = matrices.multiply(name + ".gate", x, weights.gate.matrix,
                                        after_bias(weights.gate.bias, finish));
    finish = clamp + Steps{fused("mul", {gate})};
  }
  const View inner =
      matrices.multiply(name + ".up", x, weights.up.matrix, after_bias(weights.up.bias, finish));
  return matrices.multiply(name + ".down", inner, weights.down.matrix,
                           after_bias(weights.down.bias, then), to);
}

}  // namespace millrace
