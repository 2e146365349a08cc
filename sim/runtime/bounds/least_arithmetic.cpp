#include "sim/runtime/bounds/least_arithmetic.hpp"

#include <algorithm>
#include <limits>

#include "sim/ir/kinds/attention.hpp"

namespace millrace {

void LeastArithmetic::Load::add(Load other) {
  mean_busy_ns += other.mean_busy_ns;
  longest_ns = std::max(longest_ns, other.longest_ns);
}

void LeastArithmetic::Loads::add(const Loads& other) {
  macs.add(other.macs);
  vector.add(other.vector);
}

LowerBound LeastArithmetic::Loads::bound() const {
  LowerBound bound;
  bound.raise_to(std::max(macs.mean_busy_ns, macs.longest_ns), Peak::macs);
  bound.raise_to(std::max(vector.mean_busy_ns, vector.longest_ns), Peak::vector);
  return bound;
}

// Any weights that add up to one give a true bound. Those by speed give a close one.
LeastArithmetic::LeastArithmetic(const Config& config) {
  for (const CoreParams& core : config.cores) {
    for (const NamedEngine& engine : core.engines) {
      auto alike = std::ranges::find(engines_, engine.model.get(), &Engines::model);
      if (alike == engines_.end()) alike = engines_.insert(alike, {engine.model.get()});
      ++alike->count;
      for (const std::string& step : engine.rules.steps) {
        if (std::ranges::count(free_steps_, step) == 0) free_steps_.push_back(step);
      }
    }
  }
  const MatrixWork product{1, 1, 1, 1, DataType::i8, DataType::i8, DataType::i8};
  const VectorWork sum{{{find_vector_function("add"), 1}}, DataType::i8};
  double macs = 0;
  double elements = 0;
  for (Engines& each : engines_) {
    const EngineModel& model = *each.model;
    each.mac_share = model.clock.gigahertz() *
                     (model.accepts(product) ? model.full_rate(product)
                                             : static_cast<double>(model.peak_macs_per_cycle()));
    if (model.accepts(sum)) each.vector_share = model.clock.gigahertz() / model.least_cycles(sum);
    macs += each.mac_share * each.count;
    elements += each.vector_share * each.count;
  }
  for (Engines& each : engines_) {
    if (macs > 0) each.mac_share /= macs;
    if (elements > 0) each.vector_share /= elements;
  }
}

LeastArithmetic::Load LeastArithmetic::load_of(const Work& work) const {
  const bool is_product = std::holds_alternative<MatrixWork>(work);
  double mean_busy_ns = std::numeric_limits<double>::infinity();
  double done_in_a_ns = 0;
  for (const Engines& each : engines_) {
    if (!each.model->accepts(work)) continue;
    const double ns = each.model->least_cycles(work) / each.model->clock.gigahertz();
    if (ns == 0) return {};
    mean_busy_ns = std::min(mean_busy_ns, ns * (is_product ? each.mac_share : each.vector_share));
    done_in_a_ns += each.count / ns;
  }
  return done_in_a_ns == 0 ? Load{} : Load{mean_busy_ns, 1 / done_in_a_ns};
}

LeastArithmetic::Load LeastArithmetic::load_of_steps(VectorWork work) const {
  std::erase_if(work.steps, [this](const VectorWork::Step& step) {
    return std::ranges::count(free_steps_, step.function->name) != 0;
  });
  return load_of(work);
}

// Only the scores that no mask hides count, and only the keys that some query sees.
LeastArithmetic::Loads LeastArithmetic::of_attention(const Action& attention) const {
  const AttentionSizes sizes(attention);
  const AttentionForm& form = attention.get<AttentionForm>();
  const IndexRange queries{sizes.position_of(0), sizes.queries};
  const IndexRange keys = keys_seen(form.mask, queries, sizes.keys);
  const std::uint64_t scores = sizes.batch * sizes.heads * visible_pairs(form.mask, queries, keys);

  Loads loads;
  for (const auto& [operand, size] :
       {std::pair(key_operand, sizes.key_size), {value_operand, sizes.value_size}}) {
    auto product = std::get<MatrixWork>(attention.work());
    product.k = size;
    product.n = keys.count;
    product.b = attention.inputs[operand].dtype();
    product.masked = product.all_macs() - scores * size;
    loads.macs.add(load_of(product));
  }
  VectorWork steps{{{ops::online_softmax.function, scores, true}}};
  if (form.caps_scores) steps.steps.push_back({find_vector_function("tanh"), scores});
  if (form.has_bias) steps.steps.push_back({find_vector_function("add"), scores});
  loads.vector = load_of_steps(std::move(steps));
  return loads;
}

LeastArithmetic::Loads LeastArithmetic::of(const Task& computation) const {
  const Action& action = computation.action;
  if (action.is(ops::attention)) return of_attention(action);
  Loads loads;
  Work work = computation.work();
  if (auto* const product = std::get_if<MatrixWork>(&work)) {
    product->is_later_tile = product->is_later_tile || computation.origin.piece.number != 0;
    // A dilated convolution can be run as dense ones.
    product->is_dilated = false;
    loads.macs = load_of(work);
    if (action.then.empty()) return loads;
    work = fused_part_of(action).work();
  }
  loads.vector = load_of_steps(std::get<VectorWork>(std::move(work)));
  return loads;
}

}  // namespace millrace
