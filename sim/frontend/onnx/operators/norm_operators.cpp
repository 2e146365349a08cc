#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

Value softmax(const Call& call) {
  const Value& x = call.input(0);
  // Before opset 13, all axes from `axis` on are one row. QLinearSoftmax states its own opset.
  const bool flattens = call.integer("opset", call.opset) < 13;
  const std::size_t axis = call.axis(flattens && x.rank() > 1 ? 1 : -1);
  return apply(call.builder, "softmax", {x},
               {.row_axes = sequence(axis, flattens ? x.rank() : axis + 1)});
}

ValueList normalise_rows(const Call& call, std::string_view function, std::size_t operands) {
  const Value& x = call.input(0);
  const Dims row = sequence(call.axis(-1), x.rank());
  ValueList results{apply(call.builder, function, call.inputs(0, operands), {.row_axes = row})};
  for (std::size_t i = 1; i < 3; ++i) {  // These outputs are the mean and the inverse deviation.
    results.push_back(call.wants_output(i) ? reduce(call.builder, "reduce_mean", x, row) : x);
  }
  return results;
}

// The inputs are x, the skip connection, the scale, the shift if the norm has one, and a bias.
ValueList normalise_sum(const Call& call, std::string_view function, std::size_t bias) {
  Value sum = apply(call.builder, "add", {call.input(0), call.input(1)});
  if (call.has_input(bias)) sum = add_bias(call.builder, sum, call.input(bias));
  ValueList operands = call.inputs(2, bias);
  operands.insert(operands.begin(), sum);
  if (call.wants_output(1) || call.wants_output(2)) refuse("its statistics are not modelled");
  const Dims row = sequence(axis_in(-1, sum.rank()), sum.rank());
  return {apply(call.builder, function, operands, {.row_axes = row}), sum, sum, sum};
}

ValueList lower_batch_norm(const Call& call) {
  if (call.integer("training_mode", 0) != 0) refuse("its training mode is not modelled");
  ValueList operands = call.inputs(0, 5);
  // Constant statistics go into the scale and the shift.
  if (call.input(3).is_constant() && call.input(4).is_constant()) operands = call.inputs(0, 3);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    operands[i] = per_channel(call.builder, operands[i], operands[0]);
  }
  return {apply(call.builder, "batch_norm", operands)};
}

// A group is normalised by reductions, since it is not contiguous and too long for a row in L1.
ValueList normalise_groups(const Call& call, std::int64_t groups) {
  Builder& builder = call.builder;
  const Value& x = call.input(0);
  if (x.rank() < 2 || groups < 1 || x.dims[1] % groups != 0) {
    refuse("the channels of {} do not fall into {} groups", text_of(x.dims), groups);
  }
  const Value grouped =
      reshape(builder, x, joined({x.dims[0], groups, x.dims[1] / groups}, part(x.dims, 2)));
  const Dims axes = sequence(2, grouped.rank());
  const Value mean = reduce(builder, "reduce_mean", grouped, axes);
  const Value square =
      reduce(builder, "reduce_mean", apply(builder, "mul", {grouped, grouped}), axes);
  const Value deviation = apply(builder, "sqrt", {apply(builder, "sub", {square, mean})});
  const auto by_group = [&](const Value& list) {
    return reshape(builder, list, joined({groups, list.count() / groups}, Dims(x.rank() - 2, 1)));
  };
  const Value scale = apply(builder, "div", {by_group(call.input(1)), deviation});
  const Value shift =
      apply(builder, "sub", {by_group(call.input(2)), apply(builder, "mul", {mean, scale})});
  return {reshape(builder, apply(builder, "batch_norm", {grouped, scale, shift}), x.dims)};
}

ValueList lower_lrn(const Call& call) {
  const Value& x = call.input(0);
  return {apply(call.builder, "lrn", {x}, {.row_axes = axes_in({1}, x.rank())})};
}

ValueList lower_lp_norm(const Call& call) {
  const Dims row{static_cast<std::int64_t>(call.axis(-1))};
  return {apply(call.builder, "rms_norm", {call.input(0)}, {.row_axes = row})};
}

ValueList lower_cross_entropy(const Call& call) {
  Builder& builder = call.builder;
  const Value& scores = call.input(0);
  const Dims classes = axes_in({1}, scores.rank());
  const Value logs =
      apply(builder, "log", {apply(builder, "softmax", {scores}, {.row_axes = classes})});
  if (!call.wants_output(0)) return {logs, logs};
  Value labels = call.input(1);
  // The ignored label may be out of range.
  if (call.find("ignore_index")) labels.numbers = nullptr;
  Value losses = gather(builder, reshape(builder, logs, {logs.count()}), labels, 0);
  if (call.has_input(2)) {
    losses = apply(builder, "mul", {losses, gather(builder, call.input(2), labels, 0)});
  }
  if (call.find("ignore_index")) {
    const Value counts =
        apply(builder, "compare", {labels, constant({}, labels.dtype)}, {.dtype = DataType::u8});
    losses = apply(builder, "select", {losses, counts});
  }
  if (call.choice("reduction", {"mean", "sum", "none"}) == "none") return {losses, logs};
  const Value loss = reduce(builder, "reduce_mean", losses, sequence(0, losses.rank()));
  return {reshape(builder, loss, {}), logs};
}

Operator rows(std::string_view function, std::size_t operands) {
  return {.lower = [=](const Call& call) { return normalise_rows(call, function, operands); },
          .weights = {1}};
}

}  // namespace

void add_norm_operators(OperatorTable& table) {
  table["Softmax"] = {[](const Call& call) { return ValueList{softmax(call)}; }};
  table["LogSoftmax"] = {
      [](const Call& call) { return ValueList{apply(call.builder, "log", {softmax(call)})}; }};
  table["SoftmaxCrossEntropyLoss"] = {lower_cross_entropy};
  table["LayerNormalization"] = rows("layer_norm", 3);
  table["RMSNormalization"] = table["SimplifiedLayerNormalization"] = table["RMSNorm"] =
      rows("rms_norm", 2);
  table["SkipLayerNormalization"] = {
      [](const Call& call) { return normalise_sum(call, "layer_norm", 4); }};
  table["SkipSimplifiedLayerNormalization"] = {
      [](const Call& call) { return normalise_sum(call, "rms_norm", 3); }};
  table["BatchNormalization"] = {lower_batch_norm, Layout::kept, {1}};
  table["InstanceNormalization"] = {
      [](const Call& call) { return normalise_groups(call, call.input(1).count()); },
      Layout::kept,
      {1}};
  table["GroupNormalization"] = {
      [](const Call& call) { return normalise_groups(call, call.integer("num_groups")); },
      Layout::kept,
      {1}};
  table["LRN"] = {lower_lrn, Layout::spatial};
  table["LpNormalization"] = {lower_lp_norm};
}

}  // namespace millrace::onnx
