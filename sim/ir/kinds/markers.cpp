#include "sim/io/quantity.hpp"
#include "sim/ir/kinds/common_fields.hpp"
#include "sim/machine/parameter_text.hpp"

namespace millrace {
namespace {

std::vector<OpField> touched_fields() {
  const OpField reads{"reads",
                      {fields::Form::texts},
                      "It is ordered as if it read these views.",
                      [](const FieldValue& value, Operation& op) { op.inputs = value.views(); },
                      [](const Operation& op, ValueWriter& writer) {
                        return op.inputs.empty() ? Json() : writer.texts_of(op.inputs);
                      }};
  return {reads, fields::outputs("writes", "It is ordered as if it wrote these views.")};
}

std::vector<OpField> pause_fields() {
  const OpField time =
      fields::required({"time",
                        {fields::Form::time},
                        "What it takes.",
                        [](const FieldValue& value, Operation& op) {
                          const param::Period period{&op.edit<Pause>().duration, Time{},
                                                     Time{picoseconds_per_second}};
                          read_value({"time", period}, value.with_params());
                        },
                        [](const Operation& op, ValueWriter&) {
                          return Json(to_text(Delay{op.get<Pause>().duration}));
                        }});
  return touched_fields() +
         std::vector{time, fields::side("on", &Pause::on_device,
                                        "`host` counts it as the host's time.", false)};
}

void take_empty_wait_for_barrier(const Node& /*statement*/, Operation& op) {
  if (!op.order.stream && op.order.after.empty() && op.inputs.empty() && !op.output)
    op.kind = &ops::barrier;
}

}  // namespace

const OpKind ops::barrier{
    .name = "barrier", .category = OpKind::Category::marker, .fence = OpKind::Fence::barrier};
const OpKind ops::wait{.name = "wait",
                       .category = OpKind::Category::marker,
                       .fields = touched_fields,
                       .complete = take_empty_wait_for_barrier,
                       .fence = OpKind::Fence::wait};
const OpKind ops::pause{"pause", OpKind::Category::marker, pause_fields};
const OpKind ops::begin{"begin", OpKind::Category::marker, touched_fields};
const OpKind ops::end{"end", OpKind::Category::marker};
const OpKind ops::initialize{"", OpKind::Category::marker};

}  // namespace millrace
