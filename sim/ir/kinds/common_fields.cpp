#include "sim/ir/kinds/common_fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/quantity.hpp"
#include "sim/ir/limits.hpp"
#include "sim/machine/parameter_text.hpp"

namespace millrace::fields {
namespace {

constexpr const char* view_hint = " A tensor, or a part of one such as `x[0:64, :]`.";

OpField origin_text(std::string_view key, std::string Origin::* member, std::string description) {
  return {key,
          {Form::text},
          std::move(description),
          [=](const FieldValue& value, Operation& op) { op.origin.*member = value.text(); },
          [=](const Operation& op, ValueWriter&) {
            const std::string& text = op.origin.*member;
            return text.empty() ? Json() : Json(without_parameters(text));
          }};
}

OpField label_list(std::string_view key, std::vector<Label> Ordering::* member,
                   std::string description) {
  return {key,
          {Form::texts},
          std::move(description),
          [=](const FieldValue& value, Operation& op) {
            for (const FieldValue& name : value.items()) (op.order.*member).push_back(name.label());
          },
          [=](const Operation& op, ValueWriter& writer) {
            Json names;
            for (const Label label : op.order.*member) names.push_back(writer.text_of(label));
            return names;
          }};
}

OpField accumulate() {
  return {"accumulate",
          {Form::flag_or_text},
          "`true` adds to `to`; a view adds that instead.",
          [](const FieldValue& value, Operation& op) {
            if (value.node.is_text()) {
              op.addend = value.view();
            } else if (value.node.flag()) {
              op.addend = op.output;
            }
          },
          [](const Operation& op, ValueWriter& writer) {
            return op.addend ? Json(writer.text_of(*op.addend)) : Json();
          }};
}

FusedStep read_step(const FieldValue& value, const std::vector<std::string_view>& functions) {
  const Node& node = value.node;
  const FieldValue name = node.is_object() ? value.at(node.at("op")) : value;
  FusedStep step{
      find_vector_function(functions[find_operation(name, "operation to fuse", functions)])};
  if (node.is_object()) {
    node.allow_only({"op", "inputs"});
    if (const auto inputs = node.find("inputs")) step.inputs = value.at(*inputs).views();
  }
  return step;
}

OpField then() {
  std::vector<std::string_view> functions;
  for (const VectorFunction& function : vector_functions) {
    if (is_fusable(function.form)) functions.push_back(function.name);
  }
  return {
      "then",
      {.form = Form::steps, .names = functions},
      "Steps on the result before it leaves L1.",
      [functions](const FieldValue& value, Operation& op) {
        for (const FieldValue& step : value.items()) op.then.push_back(read_step(step, functions));
      },
      [](const Operation& op, ValueWriter& writer) {
        Json steps;
        for (const FusedStep& step : op.then)
          steps.push_back({{"op", step.function->name}, {"inputs", writer.texts_of(step.inputs)}});
        return steps;
      }};
}

void read_permutation(const FieldValue& value, Operation& op) {
  // An operation without inputs is refused for that.
  if (op.inputs.empty()) return;
  const std::size_t rank = op.inputs[0].shape().size();
  const std::string wanted = fmt::format("each of the {} dimensions of {} once, counting from 0",
                                         rank, describe(op.inputs[0]));
  if (value.node.size() != rank) value.node.expected(wanted);
  Shape& permutation = op.edit<Rearrangement>().permutation;
  for (const FieldValue& item : value.items()) {
    const std::uint64_t dimension = item.count(0);
    if (dimension >= rank || std::ranges::count(permutation, dimension) != 0)
      value.node.expected(wanted);
    permutation.push_back(dimension);
  }
}

void read_stream(const FieldValue& value, Operation& op) {
  const std::string name = value.node.is_text() ? value.text() : std::to_string(value.count(0));
  if (!name.empty()) op.order.stream = value.labels.of(name);
}

OpField not_before() {
  return {"not_before",
          {Form::delay},
          "It does not start before this time, or these cycles of `cores.clock`.",
          [](const FieldValue& value, Operation& op) {
            read_value({"not_before", param::Latency{&op.order.not_before.emplace()}},
                       value.with_params());
          },
          [](const Operation& op, ValueWriter&) {
            return op.order.not_before ? Json(to_text(*op.order.not_before)) : Json();
          }};
}

}  // namespace

OpField input(std::size_t index, std::string_view key, const std::string& what) {
  return required(
      {key,
       {Form::text},
       what + view_hint,
       [](const FieldValue& value, Operation& op) { op.inputs.push_back(value.view()); },
       [index](const Operation& op, ValueWriter& writer) {
         return Json(writer.text_of(op.inputs[index]));
       }});
}

OpField output(std::string_view key, const std::string& what) {
  return required(
      {key,
       {Form::text},
       what + view_hint,
       [](const FieldValue& value, Operation& op) { op.output = value.view(); },
       [](const Operation& op, ValueWriter& writer) { return Json(writer.text_of(op.output)); }});
}

OpField outputs(std::string_view key, std::string description) {
  return {key,
          {Form::texts},
          std::move(description),
          [](const FieldValue& value, Operation& op) {
            const std::vector<View> views = value.views();
            if (views.empty()) value.node.expected("a tensor, or a list of at least one");
            op.output = views.front();
            op.more_outputs.assign(views.begin() + 1, views.end());
          },
          [](const Operation& op, ValueWriter& writer) {
            Json texts;
            op.for_each_output([&](const View& view) { texts.push_back(writer.text_of(view)); });
            return texts.size() == 1 ? texts.front() : texts;
          }};
}

OpField core() {
  return {"core",
          {Form::count},
          "Runs it on this core alone.",
          [](const FieldValue& value, Operation& op) { op.directives.core = value.count(0); },
          [](const Operation& op, ValueWriter&) {
            return op.directives.core ? Json(*op.directives.core) : Json();
          }};
}

OpField permute() {
  return {"permute",
          {Form::counts},
          "Dimension i of the result is dimension `permute[i]` of the source.",
          read_permutation,
          [](const Operation& op, ValueWriter&) {
            const Shape& order = op.permutation();
            if (order.empty() && !op.is_vector()) return Json();
            return Json(std::vector<std::uint64_t>(order.begin(), order.end()));
          }};
}

std::vector<OpField> directives() {
  const OpField engine{
      "engine",
      {Form::text},
      "The name of the engine.",
      [](const FieldValue& value, Operation& op) { op.directives.engine = value.text(); },
      [](const Operation& op, ValueWriter&) {
        return op.directives.engine.empty() ? Json() : Json(op.directives.engine);
      }};
  const OpField choices{"compile",
                        {Form::choices},
                        "The compiler's choices for this operation.",
                        [](const FieldValue& value, Operation& op) {
                          op.directives.choices = std::make_shared<Node>(value.with_params());
                        },
                        [](const Operation& op, ValueWriter&) {
                          return op.directives.choices ? op.directives.choices->json() : Json();
                        }};
  return {core(), engine, choices};
}

std::vector<OpField> computation() {
  return std::vector{output("to", "The result."), accumulate(), then()} + directives();
}

const std::vector<OpField>& order() {
  static const std::vector<OpField> all{
      origin_text("name", &Origin::name, "For the result and for `after`."),
      origin_text("part_of", &Origin::part_of, "Reports it in the row of that name."),
      {"stream",
       {Form::count_or_text},
       "It waits for the operation before it in this stream.",
       read_stream,
       [](const Operation& op, ValueWriter& writer) {
         return op.order.stream ? Json(writer.text_of(*op.order.stream)) : Json();
       }},
      label_list("after", &Ordering::after, "It waits for all earlier operations of these names."),
      not_before()};
  return all;
}

std::vector<OpField> report() {
  const OpField as{"as",
                   {.form = Form::name, .names = operation_names()},
                   "The kind to report.",
                   [](const FieldValue& value, Operation& op) {
                     op.origin.reported_as =
                         operation_names()[value.choice("operation", operation_names())];
                   },
                   [](const Operation& op, ValueWriter&) {
                     return op.op_name() == op.kind->name ? Json() : Json(op.op_name());
                   }};
  const OpField same_row{
      "same_row",
      {Form::flag},
      "Whether it joins the row before it.",
      [](const FieldValue& value, Operation& op) { op.origin.joins_last_row = value.node.flag(); },
      [](const Operation& op, ValueWriter&) {
        return op.origin.joins_last_row ? Json(true) : Json();
      }};
  const OpField iteration{"iteration",
                          {Form::count},
                          "The iteration that it counts for.",
                          [](const FieldValue& value, Operation& op) {
                            op.origin.iteration = value.count(0, most_iterations - 1);
                          },
                          [](const Operation& op, ValueWriter&) {
                            return op.origin.iteration == 0 ? Json() : Json(op.origin.iteration);
                          }};
  const OpField piece{"piece",
                      {Form::counts},
                      "Piece `[N, I]` joins the row of piece `[N, 0]`. N counts from 1.",
                      [](const FieldValue& value, Operation& op) {
                        const std::vector<FieldValue> items = value.items();
                        if (items.size() != 2)
                          value.node.expected("the number of an operation, and that of its piece");
                        op.origin.piece = {items[0].count(1), items[1].count(0)};
                      },
                      [](const Operation& op, ValueWriter&) {
                        const auto [of, number] = op.origin.piece;
                        return of == 0 ? Json() : Json{of, number};
                      }};
  return {as, same_row, piece,
          label_list("within", &Ordering::labels, "Further names that `after` knows it by."),
          iteration};
}

}  // namespace millrace::fields
