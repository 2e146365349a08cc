#include <algorithm>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

struct Reduction {
  std::string_view type;
  std::string_view function;
  std::function<double(double, double)> fold;
  std::string_view before;  // This function is applied to each input element.
  std::string_view after;   // This function is applied to each result.
};

Value without(Builder& builder, const Value& value, const Dims& axes) {
  const Dims kept = part(with_last(sequence(0, value.rank()), axes), 0, value.rank() - axes.size());
  return reshape(builder, value, picked(value.dims, kept));
}

Value reduced_constant(const Value& x, const Dims& dims, const Reduction& form) {
  std::vector<std::optional<double>> totals(count_of(dims));
  const Dims strides = strides_of(dims);
  for (std::int64_t i = 0; i < x.count(); ++i) {
    std::optional<double>& total = totals[offset_at(i, x.dims, strides)];
    total = total ? form.fold(*total, x.numbers->at(i)) : x.numbers->at(i);
  }
  return constant(dims, x.dtype,
                  [&](std::int64_t i) { return totals[i].value_or(form.type == "ReduceProd"); });
}

ValueList lower_reduction(const Call& call, const Reduction& form) {
  Builder& builder = call.builder;
  const Value& x = call.input(0);
  Dims axes = axes_in(call.list_or_input("axes", 1), x.rank());
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) axes = sequence(0, x.rank());
  Value result = form.before.empty()    ? x
                 : form.before == "mul" ? apply(builder, "mul", {x, x})
                                        : apply(builder, form.before, {x});
  if (!axes.empty()) result = reduce(builder, form.function, result, axes);
  if (!form.after.empty()) result = apply(builder, form.after, {result});
  if (x.numbers && form.fold && (x.count() > 0 || form.function == "reduce_sum") &&
      result.count() <= most_numbers)
    result = reduced_constant(x, result.dims, form);
  return {call.integer("keepdims", 1) != 0 ? result : without(builder, result, axes)};
}

ValueList lower_arg_max(const Call& call) {
  const Dims axes{static_cast<std::int64_t>(call.axis(0))};
  Value x = without_scales(call.builder, call.input(0));
  x.dtype = DataType::i64;
  const Value result = reduce(call.builder, "reduce_max", x, axes);
  return {call.integer("keepdims", 1) != 0 ? result : without(call.builder, result, axes)};
}

ValueList pool_all(const Call& call, std::string_view function) {
  const Value& x = call.input(0);
  return {reduce(call.builder, function, x, sequence(2, x.rank()))};
}

ValueList lower_cum_sum(const Call& call) {
  const Value& x = call.input(0);
  Value sums = apply(call.builder, "add", {x, x});
  // Even a constant that repeats along the axis has sums that differ along it.
  if (!sums.distinct.empty()) {
    const bool is_known = call.input(1).numbers != nullptr;
    for (const std::int64_t axis : is_known ? axes_in(call.integers(1), x.rank()) : x.order) {
      sums.distinct[axis] = x.dims[axis];
    }
  }
  return {sums};
}

}  // namespace

void add_reduce_operators(OperatorTable& table) {
  for (const Reduction& form : std::vector<Reduction>{
           {"ReduceSum", "reduce_sum", std::plus()},
           {"ReduceProd", "reduce_sum", std::multiplies()},
           {"ReduceMean", "reduce_mean"},
           {"ReduceMax", "reduce_max", [](double a, double b) { return std::max(a, b); }},
           {"ReduceMin", "reduce_max", [](double a, double b) { return std::min(a, b); }},
           {"ReduceL1", "reduce_sum", nullptr, "abs"},
           {"ReduceL2", "reduce_sum", nullptr, "mul", "sqrt"},
           {"ReduceSumSquare", "reduce_sum", nullptr, "mul"},
           {"ReduceLogSum", "reduce_sum", nullptr, "", "log"},
           {"ReduceLogSumExp", "reduce_sum", nullptr, "exp", "log"}}) {
    table[std::string(form.type)] = {
        [form](const Call& call) { return lower_reduction(call, form); }};
  }
  table["ArgMax"] = table["ArgMin"] = {lower_arg_max};
  table["CumSum"] = {lower_cum_sum};
  table["GlobalAveragePool"] = {[](const Call& call) { return pool_all(call, "reduce_mean"); },
                                Layout::spatial};
  table["GlobalMaxPool"] = {[](const Call& call) { return pool_all(call, "reduce_max"); },
                            Layout::spatial};
}

}  // namespace millrace::onnx
