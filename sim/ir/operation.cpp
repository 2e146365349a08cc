#include "sim/ir/operation.hpp"

#include <fmt/core.h>

#include "sim/io/errors.hpp"
#include "sim/ir/kinds/shape_checks.hpp"

namespace millrace {
namespace {

// Whether each element of one view is where the same element of the other is.
bool lie_alike(const View& a, const View& b) {
  const bool are_dense = a.is_contiguous() && b.is_contiguous();
  return a.span().begin == b.span().begin && a.shape() == b.shape() &&
         info(a.dtype()).bits == info(b.dtype()).bits &&
         (are_dense || (a.axes() == b.axes() && a.tensor().shape == b.tensor().shape));
}

}  // namespace

void Operation::fail(const std::string& message) const {
  throw InputError(place(), message);
}

void Operation::label_by_names(Labels& labels) {
  if (!origin.name.empty()) order.labels.push_back(labels.of(origin.name));
  if (!origin.part_of.empty() && origin.part_of != origin.name)
    order.labels.push_back(labels.of(origin.part_of));
}

void check_operation(const Operation& op) {
  if (op.kind->check != nullptr) op.kind->check(op);
  if (!op.more_outputs.empty() &&
      op.any_output([](const View& view) { return !view.tensor().root().mirror.empty(); })) {
    op.fail(R"(writing several views at once is not modelled if one has a "mirror")");
  }
  if (op.addend) need_shape(op, *op.addend, op.output.shape());
  for (const FusedStep& step : op.then) {
    need_arity(op, *step.function, step.inputs.size() + 1, ", the result among them");
    for (const View& input : step.inputs) need_broadcast(op, input);
  }
}

void count_macs(const Operation& op, std::uint64_t& total) {
  total += op.macs();  // Each is at most 2^56.
  if (total >= 1ULL << 63U) op.fail("the run reaches the limit of 2^63 multiply-accumulates here");
}

void check_overlap(const Operation& op) {
  std::size_t position = 0;
  op.for_each_read([&](const View& input) {
    const bool is_elementwise = position++ >= op.inputs.size() || is_fusable(op);
    op.for_each_output([&](const View& output) {
      if (input.may_overlap(output) && !(is_elementwise && lie_alike(input, output))) {
        op.fail(fmt::format("it writes {} over its own input {}; write to another place",
                            describe(output), describe(input)));
      }
    });
  });
  for (const View& later : op.more_outputs) {
    op.for_each_output([&](const View& other) {
      if (&other != &later && other.memory() == later.memory() && other.may_overlap(later))
        op.fail(
            fmt::format("its destinations {} and {} overlap", describe(other), describe(later)));
    });
  }
}

}  // namespace millrace
