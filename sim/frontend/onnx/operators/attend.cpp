#include "sim/frontend/onnx/operators/attend.hpp"

#include <algorithm>

#include "sim/frontend/onnx/compute.hpp"
#include "sim/ir/kinds/attention.hpp"

namespace millrace::onnx {

bool can_attend(const AttentionValues& given) {
  const std::array operands{&given.queries, &given.keys, &given.values};
  const std::int64_t batch = given.queries.dims[0];
  return std::ranges::all_of(
             operands,
             [&](const Value* each) { return each->count() != 0 && each->dims[0] == batch; }) &&
         !std::ranges::all_of(operands, &Value::is_constant) &&
         given.queries.stored == given.queries.dtype &&
         (given.mask == KeyMask{} || given.queries.dims[2] <= given.keys.dims[2]);
}

Value attend(Builder& builder, const AttentionValues& given) {
  const Dims by_head{0, 1, 2, 3};
  const Dims by_token{0, 2, 1, 3};
  Operation op{{.kind = &ops::attention}};
  AttentionForm form{
      .mask = given.mask, .has_bias = given.bias.has_value(), .caps_scores = given.caps_scores};
  for (const Value* each : {&given.queries, &given.keys, &given.values}) {
    const Value operand = without_scales(builder, *each);
    const auto lies = [&](const Dims& order) {
      return builder.is_in_place(operand, order, picked(operand.dims, order));
    };
    const bool is_token_major = !lies(by_head) && lies(by_token);
    form.is_token_major[op.inputs.size()] = is_token_major;
    op.inputs.push_back(builder.place(operand, is_token_major ? by_token : by_head));
  }
  if (given.bias) {
    const Value bias = with_rank(without_scales(builder, *given.bias), 4);
    op.inputs.push_back(builder.place(unrepeated(bias, bias.order), sequence(0, bias.rank())));
  }
  form.is_token_major[result_operand] = given.gives_tokens_first;
  Value result = builder.fresh(joined(part(given.queries.dims, 0, 3), {given.values.dims[3]}),
                               given.gives_tokens_first ? by_token : by_head, given.queries.dtype);
  op.output = result.storage->view;
  op.attributes = form;
  builder.emit(std::move(op));
  return result;
}

}  // namespace millrace::onnx
