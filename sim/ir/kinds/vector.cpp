#include <algorithm>
#include <stdexcept>

#include "sim/ir/kinds/common_fields.hpp"
#include "sim/ir/kinds/shape_checks.hpp"
#include "sim/ir/kinds/window.hpp"

namespace millrace {
namespace {

std::vector<OpField> vector_fields() {
  const OpField inputs = fields::required(
      {"inputs",
       {fields::Form::texts},
       "Tensors, or parts of them.",
       [](const FieldValue& value, Operation& op) { op.inputs = value.views(); },
       [](const Operation& op, ValueWriter& writer) { return writer.texts_of(op.inputs); }});
  return std::vector{inputs} + fields::computation();
}

LoopSpace loops_over_output(Action& action) {
  LoopSpace space;
  space.output = space.loop_over(action.output.shape(), {LoopName::m, LoopName::n});
  return space;
}

// A combining function is applied once for each input after the first.
std::uint64_t elements_of_step(const VectorFunction& function, std::uint64_t inputs,
                               std::uint64_t outputs) {
  return function.form == VectorForm::combining && inputs > 1 ? outputs * (inputs - 1) : outputs;
}

std::uint64_t elements_by_output(const Action& action) {
  return elements_of_step(*action.kind->function, action.inputs.size(), action.output.elements());
}

std::uint64_t elements_by_input(const Action& action) {
  return std::max(action.output.elements(), action.inputs[0].elements());
}

void check_combining(const Operation& op) {
  for (const View& input : op.inputs) need_broadcast(op, input);
}

void check_elementwise(const Operation& op) {
  need_shape(op, op.output, op.inputs[0].shape());
  check_combining(op);
}

Shape pooled_image(const Operation& op) {
  return need_rank(op, op.inputs[0], 4, 4, "[batch, height, width, channels]");
}

std::vector<OpField> pool_fields() {
  return vector_fields() + std::vector{kernel_field()} + window_fields();
}

void check_pool(const Operation& op) {
  const Shape input = pooled_image(op);
  need_shape(op, op.output, windowed_shape(op, input, input[3]));
  need_bounded_work(op, op.get<Window>().kernel[0] * op.get<Window>().kernel[1]);
}

std::uint64_t elements_by_window(const Action& action) {
  return action.output.elements() * action.get<Window>().kernel[0] * action.get<Window>().kernel[1];
}

LoopSpace pool_loops(Action& action) {
  skip_unread_pixels(action);
  const Window& window = action.get<Window>();
  LoopSpace space;
  space.output =
      space.loop_over(action.output.shape(), {LoopName::height, LoopName::width, LoopName::n});
  space.inputs = {{space.output[batch_axis], window_map(window, 0), window_map(window, 1),
                   space.output.back()}};
  return space;
}

void check_global_pool(const Operation& op) {
  const Shape input = pooled_image(op);
  if (op.output.shape() != Shape{input[0], 1, 1, input[3]})
    need_shape(op, op.output, {input[0], input[3]});
}

LoopSpace global_pool_loops(Action& action) {
  LoopSpace space = loops_over_output(action);
  const Shape input = action.inputs[0].shape();
  space.inputs = {{space.output[batch_axis],
                   {{{space.loops.size(), 1}}},
                   {.reach = input[width_axis]},
                   space.output.back()}};
  space.loops.push_back({input[height_axis]});
  return space;
}

void check_row_sums(const Operation& op) {
  const Shape rows = need_rank(op, op.inputs[0], 2, 2, "[rows, width]");
  need_shape(op, op.output, {need_rank(op, op.output, 2, 2, "[bags, width]")[0], rows[1]});
}

void check_reduction(const Operation& op) {
  const Shape input = need_rank(op, op.inputs[0], 1, max_rank - 1, "[up to 7 of them]");
  const Shape output = op.output.shape();
  if (output.size() != input.size() || !broadcasts(output, input)) {
    wrong_shape(op, op.output, input, ", with 1 for each dimension to reduce");
  }
}

// The longest dimension that is reduced becomes the last loop. Tiles hold the others whole.
LoopSpace reduction_loops(Action& action) {
  LoopSpace space = loops_over_output(action);
  const Shape input = action.inputs[0].shape();
  LoopSpace::AxisMaps& maps = space.inputs.emplace_back(space.output);
  for (std::size_t i = 0; i < input.size(); ++i) {
    if (space.loops[i].extent != input[i]) maps[i] = {.reach = input[i]};
  }
  if (const auto longest = std::ranges::max_element(maps, {}, &LoopSpace::AxisMap::reach);
      longest != maps.end() && longest->reach > 1) {
    space.loops.push_back({longest->reach});
    *longest = {{{space.loops.size() - 1, 1}}};
  }
  return space;
}

std::vector<OpField> transpose_fields() {
  return vector_fields() + std::vector{fields::required(fields::permute())};
}

void check_transpose(const Operation& op) {
  need_shape(op, op.output, permuted(op.inputs[0].shape(), op.permutation()));
}

LoopSpace transpose_loops(Action& action) {
  LoopSpace space = loops_over_output(action);
  LoopSpace::AxisMaps& maps = space.inputs.emplace_back(space.output);
  for (std::size_t i = 0; i < maps.size(); ++i) maps[action.permutation()[i]] = space.output[i];
  return space;
}

// What the functions of one form have in common.
struct FormRules {
  VectorForm form;
  void (*check)(const Operation&);
  std::uint64_t (*elements)(const Action&);  // Each of these takes the function's passes.
  LoopSpace (*loops)(Action&);               // It is null for a form that cannot be tiled.
  std::vector<OpField> (*fields)() = vector_fields;
};

constexpr auto form_rules = std::to_array<FormRules>({
    {VectorForm::elementwise, check_elementwise, elements_by_output, loops_over_output},
    {VectorForm::combining, check_combining, elements_by_output, loops_over_output},
    {VectorForm::rowwise, check_elementwise, elements_by_output, loops_over_output},
    {VectorForm::window, check_pool, elements_by_window, pool_loops, pool_fields},
    {VectorForm::global_window, check_global_pool, elements_by_input, global_pool_loops},
    {VectorForm::bags, check_row_sums, elements_by_input, nullptr},
    {VectorForm::reducing, check_reduction, elements_by_input, reduction_loops},
    {VectorForm::permuting, check_transpose, elements_by_input, transpose_loops, transpose_fields},
});

constexpr const FormRules& rules_of(const VectorFunction& function) {
  return *std::ranges::find(form_rules, function.form, &FormRules::form);
}

void check_vector(const Operation& op) {
  need_arity(op, *op.kind->function, op.inputs.size(), "");
  rules_of(*op.kind->function).check(op);
}

Work vector_work(const Action& action) {
  static constexpr const VectorFunction* add = find_vector_function("add");
  const VectorFunction* const function = action.kind->function;
  const std::uint64_t outputs = action.output.elements();
  VectorWork work{{{function, rules_of(*function).elements(action)}},
                  action.output.dtype(),
                  {},
                  action.output.bytes()};
  if (action.addend) work.steps.push_back({add, outputs});
  for (const FusedStep& step : action.then) {
    work.steps.push_back(
        {step.function, elements_of_step(*step.function, step.inputs.size() + 1, outputs)});
  }
  action.for_each_read([&work](const View& view) { work.read += view.bytes(); });
  // The second input of a sum of rows holds only its offsets.
  const std::size_t operands = action.is(VectorForm::bags) ? 1 : action.inputs.size();
  for (const View& input : std::span(action.inputs).first(operands)) {
    if (info(input.dtype()).bits > info(work.widest).bits) work.widest = input.dtype();
  }
  return work;
}

// A function whose form has no rules does not compile.
constexpr auto function_kinds = [] {
  std::array<OpKind, vector_functions.size()> kinds{};
  std::ranges::transform(vector_functions, kinds.begin(), [](const VectorFunction& function) {
    return OpKind{.name = function.name,
                  .category = OpKind::Category::vector,
                  .fields = rules_of(function).fields,
                  .check = check_vector,
                  .work = vector_work,
                  .loops = rules_of(function).loops,
                  .function = &function};
  });
  return kinds;
}();

}  // namespace

std::span<const OpKind> ops::vector_kinds() {
  return function_kinds;
}

const OpKind& ops::vector(std::string_view function) {
  const auto* const found = std::ranges::find(function_kinds, function, &OpKind::name);
  if (found == function_kinds.end())
    throw std::logic_error("no vector function " + std::string(function));
  return *found;
}

}  // namespace millrace
