#include "sim/ir/action.hpp"

namespace millrace {

bool Action::sums_bags() const {
  const Bags& bags = get<Bags>();
  return is(ops::gather) && (bags.pool != 0 || !bags.offsets.empty() || inputs.size() == 3);
}

Bytes Action::moved_bytes() const {
  if (is_access()) return get<Accesses>().size * get<Accesses>().count;
  return (is(ops::scatter) ? inputs[0] : output).bytes();
}

Action fused_part_of(const Action& product, std::size_t skipped) {
  const FusedStep& first = product.then[skipped];
  Action fused = vector_action(first.function->name, {product.output}, product.output);
  fused.inputs.insert(fused.inputs.end(), first.inputs.begin(), first.inputs.end());
  fused.then.assign(product.then.begin() + static_cast<std::ptrdiff_t>(skipped) + 1,
                    product.then.end());
  return fused;
}

}  // namespace millrace
