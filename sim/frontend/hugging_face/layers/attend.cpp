#include "sim/frontend/hugging_face/layers/attend.hpp"

namespace millrace {

void attend(Stack& stack, const std::string& name, const View& queries, const KvEntries& keys,
            const KvEntries& values, const View& result, KeyMask mask, const View& bias) {
  const AttentionForm form{
      .mask = mask,
      .is_token_major = {true, keys.is_token_major, values.is_token_major, true},
      .is_paged = static_cast<bool>(keys.pages),
      .context = keys.pages ? keys.tokens : 0,
      .has_bias = static_cast<bool>(bias),
      .caps_scores = stack.model.caps_scores};
  std::vector<View> inputs{queries, keys.all, values.all};
  if (keys.pages) inputs.push_back(keys.pages);
  if (bias) inputs.push_back(bias);
  stack.builder.add(
      name,
      {.kind = &ops::attention, .inputs = std::move(inputs), .output = result, .attributes = form});
}

View rotations_of(Stack& stack, const SequenceGroup& group) {
  // The first step has the most tokens, and its last group the longest sequences.
  const Shape shape{stack.step.groups.back().tokens, 1, stack.model.rotated};
  return stack.builder.declare("rotations", shape, stack.run.dtype, Role::state)
      .narrowed(0, 0, group.tokens);
}

}  // namespace millrace
