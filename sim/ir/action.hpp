#pragma once

#include <algorithm>

#include "sim/ir/attributes.hpp"
#include "sim/ir/op_kind.hpp"
#include "sim/ir/view.hpp"

namespace millrace {

// A vector function that is applied to a result before that leaves L1.
struct FusedStep {
  const VectorFunction* function;
  std::vector<View> inputs;  // These come after the result.
};

// What is done to which tensors. An operation is an action as a workload asks for it, and a task is
// one that a unit can run.
struct Action {
  const OpKind* kind = &ops::barrier;
  std::vector<View> inputs;
  View output;  // It is empty if nothing is written.
  Attributes attributes;

  // Only a computation has these three.
  std::optional<View> addend;
  std::vector<FusedStep> then;
  bool keeps_sums =
      false;  // The sums stay in the engine for its next tile, and nothing is written.

  // What is written besides `output`. For a copy these are the further destinations of a multicast,
  // with the shape and strides of the first. For a marker or an open operation they are any views.
  // An online softmax has its statistics here.
  std::vector<View> more_outputs;
  std::size_t network = 0;  // A DMA engine's move takes this one of the fabric's networks.

  // Attributes that were never set have their defaults.
  template <class T>
  const T& get() const {
    static const T defaults;
    const T* const own = std::get_if<T>(&attributes);
    return own != nullptr ? *own : defaults;
  }
  template <class T>
  T& edit() {
    T* const own = std::get_if<T>(&attributes);
    return own != nullptr ? *own : attributes.emplace<T>();
  }

  bool is(const OpKind& other) const { return kind == &other; }
  bool is(OpKind::Category category) const { return kind->category == category; }
  bool is(VectorForm form) const { return is_vector() && kind->function->form == form; }
  bool moves_data() const { return is(OpKind::Category::move); }
  bool is_product() const { return is(OpKind::Category::product); }
  bool is_vector() const { return is(OpKind::Category::vector); }
  bool is_access() const { return is(OpKind::Category::access); }
  bool is_compute() const { return is_product() || is_vector(); }
  bool is_kernel() const { return is(OpKind::Category::kernel); }
  bool needs_a_unit() const {
    return moves_data() || is_compute() || is_kernel() || is_access() ||
           is(OpKind::Category::exchange);
  }
  bool has_window() const { return is(ops::conv) || is(VectorForm::window); }
  bool is_core_copy() const { return get<Rearrangement>().by_core.has_value(); }
  bool is_multicast() const { return is(ops::copy) && !more_outputs.empty(); }
  bool sums_bags() const;
  bool writes() const { return output && !keeps_sums; }

  const Shape& permutation() const { return get<Rearrangement>().permutation; }
  // The tensor whose rows a gather or a scatter looks up.
  const View& table() const { return is(ops::gather) ? inputs[0] : output; }
  // The tensor of a core's own loads or stores.
  const View& accessed() const { return output ? output : inputs[0]; }
  // What a move without bags, or a core's accesses, carry. A multicast counts once.
  Bytes moved_bytes() const;
  // What an engine is told for a computation. A product's work leaves out the fused steps.
  Work work() const { return kind->work(*this); }
  // Its useful multiply-accumulates.
  std::uint64_t macs() const { return is_product() || is_kernel() ? macs_of(work()) : 0; }

  // Visits everything that it reads: the inputs, the addend, then the fused steps' inputs.
  void for_each_read(auto visit) const { visit_reads(*this, visit); }
  void for_each_read(auto visit) { visit_reads(*this, visit); }
  // Visits `output`, if there is one, and then `more_outputs`.
  void for_each_output(auto visit) const { visit_outputs(*this, visit); }
  void for_each_output(auto visit) { visit_outputs(*this, visit); }
  bool any_output(auto predicate) const {
    return (output && predicate(output)) || std::ranges::any_of(more_outputs, predicate);
  }

 private:
  static void visit_outputs(auto& self, auto& visit) {
    if (self.output) visit(self.output);
    for (auto& view : self.more_outputs) visit(view);
  }
  static void visit_reads(auto& self, auto& visit) {
    for (auto& input : self.inputs) visit(input);
    if (self.addend) visit(*self.addend);
    for (auto& step : self.then) {
      for (auto& input : step.inputs) visit(input);
    }
  }
};

// Calls `visit` with each view of an action, and with whether it is written.
void for_each_view(auto& action, auto visit) {
  action.for_each_read([&visit](auto& view) { visit(view, false); });
  action.for_each_output([&visit](auto& view) { visit(view, true); });
}

inline Action copy_action(View from, View to) {
  return {.kind = &ops::copy, .inputs = {std::move(from)}, .output = std::move(to)};
}

inline Action vector_action(std::string_view function, std::vector<View> inputs, View output) {
  return {.kind = &ops::vector(function), .inputs = std::move(inputs), .output = std::move(output)};
}

inline Action pause_action(Pause pause) {
  return {.kind = &ops::pause, .attributes = pause};
}

// The fused steps of a product, but for the first `skipped`, as a vector action on its result.
Action fused_part_of(const Action& product, std::size_t skipped = 0);

// Whether a function makes each row of its result from the same row of its inputs, so that it can
// be a fused step.
inline bool is_fusable(VectorForm form) {
  return form == VectorForm::elementwise || form == VectorForm::combining ||
         form == VectorForm::rowwise;
}
inline bool is_fusable(const Action& action) {
  return action.is_vector() && is_fusable(action.kind->function->form);
}

}  // namespace millrace
