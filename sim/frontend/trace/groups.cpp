#include "sim/frontend/trace/groups.hpp"

namespace millrace {

void GroupRules::apply(Operation& op) {
  if (op.is(ops::begin)) {
    if (begin_) op.fail("groups do not nest; 'end' the one before");
    begin_ = op;
  } else if (op.is(ops::end)) {
    if (!begin_) op.fail("no group has begun");
    begin_.reset();
  } else if (begin_) {
    if (op.sums_bags() || op.is_kernel() || op.is(ops::exchange) ||
        (!op.needs_a_unit() && !op.is(ops::pause) && !op.is(ops::prefetch))) {
      op.fail("a group holds only copies, plain gathers and scatters, accesses, pauses and tiles");
    }
    op.origin.part_of.clear();
  } else if (op.is(ops::online_softmax) || op.get<MatmulForm>().masked != 0) {
    op.fail("a tile of attention must be in a group; for the whole, write 'attention'");
  }
}

void GroupRules::check(const Declarations& tensors) const {
  if (!begin_) return;
  for (const auto& tensor : tensors) {
    if (tensor->is_automatic() || tensor->is_short_lived)
      begin_->fail(R"(a trace with groups cannot have temporaries, or tensors "in": "auto")");
    if (tensor->values) begin_->fail("a tensor with 'values' must be declared outside of a group");
  }
}

void GroupRules::check_at_end() const {
  if (begin_) begin_->fail("it has no 'end'");
}

}  // namespace millrace
