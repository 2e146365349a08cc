#include <fmt/core.h>

#include <algorithm>

#include "models/link/link_params.hpp"
#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {
namespace {

OpField peer_field(std::string description) {
  return fields::required(
      {"chip",
       {fields::Form::count},
       std::move(description),
       [](const FieldValue& value, Operation& op) {
         op.edit<Peer>().chip = value.count(0, most_chips - 1);
       },
       [](const Operation& op, ValueWriter&) { return Json(op.get<Peer>().chip); }});
}

std::vector<OpField> send_fields() {
  return {fields::input(0, "from", "The source."), peer_field("The chip that receives it.")};
}

std::vector<OpField> receive_fields() {
  return {fields::output("to", "The destination."), peer_field("The chip that sends it.")};
}

std::vector<OpField> collective_fields() {
  return {fields::input(0, "from", "This chip's part."), fields::output("to", "Its result.")};
}

void check_whole_elements(const Operation& op) {
  for_each_view(op, [&op](const View& view, bool /*writes*/) {
    if (view.tensor().is_packed()) {
      op.fail(fmt::format("{} has elements of under 8 bits, which are not modelled between chips",
                          describe(view)));
    }
  });
}

// The sizes depend on the number of chips, and are checked when the collective is lowered.
void check_collective(const Operation& op) {
  check_whole_elements(op);
  if (op.inputs[0].dtype() != op.output.dtype()) {
    op.fail(fmt::format("{} and {} differ in type; use 'cast'", describe(op.inputs[0]),
                        describe(op.output)));
  }
}

// One of `sent_to` and `received_from` may be empty. If neither is, a trace gives them as one.
std::vector<OpField> exchange_fields() {
  const OpField from{"from",
                     {fields::Form::texts},
                     "Contiguous views, each of which is one message.",
                     [](const FieldValue& value, Operation& op) { op.inputs = value.views(); },
                     [](const Operation& op, ValueWriter& writer) {
                       return op.inputs.empty() ? Json() : writer.texts_of(op.inputs);
                     }};
  const OpField by = fields::required(
      {"by",
       {fields::Form::sides, 1, 2 * most_chips},
       "For each message, how many chips further on its receiver is than its sender.",
       [](const FieldValue& value, Operation& op) {
         Distances& distances = op.edit<Distances>();
         for (const FieldValue& item : value.items()) {
           const std::uint64_t distance = item.count(1, most_chips - 1);
           if (!op.inputs.empty()) distances.sent.push_back(distance);
           if (op.output) distances.received.push_back(distance);
         }
       },
       [](const Operation& op, ValueWriter&) {
         const auto& [sent, received] = op.get<Distances>();
         return Json(sent.empty() ? received : sent);
       }});
  return {from, fields::outputs("to", "Contiguous views, each of which takes one message."), by};
}

void check_exchange(const Operation& op) {
  const auto& [sent, received] = op.get<Distances>();
  std::vector<View> outputs;
  op.for_each_output([&outputs](const View& view) { outputs.push_back(view); });
  if (sent.empty() && received.empty()) op.fail("give 'from', 'to' or both, with their 'by'");
  if (sent.size() != op.inputs.size() || received.size() != outputs.size())
    op.fail("'by' needs one number for each view of 'from', and for each of 'to'");
  if (!sent.empty() && !received.empty() &&
      !std::ranges::equal(op.inputs, outputs, {}, &View::bytes, &View::bytes))
    op.fail("each view of 'to' must have as many bytes as its view of 'from'");
  for_each_view(op, [&op](const View& view, bool /*writes*/) {
    if (!view.is_contiguous() || !view.tensor().root().mirror.empty())
      op.fail(fmt::format("{} must be contiguous, and have no mirror", describe(view)));
  });
}

constexpr OpKind collective_kind(std::string_view name) {
  return {.name = name,
          .category = OpKind::Category::between_chips,
          .fields = collective_fields,
          .check = check_collective};
}

}  // namespace

const OpKind ops::all_reduce = collective_kind("all_reduce");
const OpKind ops::all_gather = collective_kind("all_gather");
const OpKind ops::reduce_scatter = collective_kind("reduce_scatter");
const OpKind ops::all_to_all = collective_kind("all_to_all");
const OpKind ops::send{.name = "send",
                       .category = OpKind::Category::between_chips,
                       .fields = send_fields,
                       .check = check_whole_elements};
const OpKind ops::receive{.name = "receive",
                          .category = OpKind::Category::between_chips,
                          .fields = receive_fields,
                          .check = check_whole_elements};
const OpKind ops::exchange{.name = "exchange",
                           .category = OpKind::Category::exchange,
                           .fields = exchange_fields,
                           .check = check_exchange};

const OpKind* ops::collective_named(std::string_view name) {
  for (const OpKind* kind : {&all_reduce, &all_gather, &reduce_scatter, &all_to_all}) {
    if (kind->name == name) return kind;
  }
  return nullptr;
}

}  // namespace millrace
