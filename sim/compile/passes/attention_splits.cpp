#include "sim/compile/passes/attention_splits.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "sim/io/json/node.hpp"
#include "sim/ir/kinds/attention.hpp"

namespace millrace {
namespace {

// A shorter part would spend more on its merge than on its keys.
constexpr std::uint64_t fewest_keys_of_a_part = 64;
// `split_k` takes no more. An attention that needs more has much of the machine, and plans alone.
constexpr long long most_forced_parts = 8;

// Returns the name of the row of an attention with one query for each head, and else nothing.
std::string row_of_decode(const Operation& op) {
  if (!op.is(ops::attention) || AttentionSizes(op).queries != 1) return "";
  return op.origin.part_of.empty() ? op.origin.name : op.origin.part_of;
}

void split_together(std::span<Operation> attentions, const PassContext& context) {
  double all_keys = 0;
  for (const Operation& op : attentions) {
    const AttentionSizes sizes(op);
    all_keys += static_cast<double>(sizes.batch * sizes.kv_heads * sizes.keys);
  }
  const Config& config = context.config;
  const std::uint64_t cores =
      std::max<std::uint64_t>(1, config.cores.size() / config.compile.instances);
  const double keys_of_a_core = all_keys / static_cast<double>(cores);
  for (Operation& op : attentions) {
    if (op.directives.choices || op.directives.core || context.options.of(op).split_k != 0)
      continue;
    const std::uint64_t keys = AttentionSizes(op).keys;
    const double length = std::max(keys_of_a_core, double{fewest_keys_of_a_part});
    const auto parts = std::max(1LL, std::llround(static_cast<double>(keys) / length));
    if (parts > most_forced_parts) continue;
    op.directives.choices =
        std::make_shared<Node>(std::make_shared<Json>(Json{{"split_k", parts}}), op.origin.where);
  }
}

}  // namespace

void split_attentions(Program& program, const PassContext& context) {
  for (auto first = program.ops.begin(); first != program.ops.end();) {
    const std::string row = row_of_decode(*first);
    const auto end = std::find_if(first + 1, program.ops.end(), [&row](const Operation& op) {
      return row.empty() || row_of_decode(op) != row;
    });
    if (end - first > 1) split_together({first, end}, context);
    first = end;
  }
}

}  // namespace millrace
