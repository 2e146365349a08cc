#pragma once

#include <deque>
#include <unordered_set>

#include "sim/compile/memory/program_plan.hpp"

namespace millrace {

// One copy of a program, on its own part of the machine. It has its own layouts of the tensors that
// are written, and places temporaries as their operations come up.
class Instance {
 public:
  Instance(const ProgramPlan& plan, CompileContext context)
      : plan_(plan), context_(std::move(context)) {}

  CompileContext& context() { return context_; }
  // Its iterations use these layouts of `tensor` in turn.
  void own(const Tensor& tensor, std::vector<LayoutPtr> layouts) {
    layouts_[&tensor] = std::move(layouts);
  }
  // Gives weights a place in L2, or in shards, beside the temporaries, in the order of their use.
  void keep_weights_resident();

  // Adds the operation at `index`, bound to this instance's layouts, after any copy that it needs.
  void emit(std::size_t index, std::uint64_t round, std::deque<Operation>& into);
  // Frees the temporaries that the operation was the last to use.
  void retire(std::size_t index);

 private:
  struct WeightsUse {
    const View* view;
    const Operation* reader;

    const Tensor& tensor() const { return view->tensor().root(); }
  };
  LayoutPtr layout_for(const View& view, const Operation& user, std::uint64_t round,
                       std::deque<Operation>& into);
  std::optional<MemoryId> memory_of(const Tensor& tensor) const;
  Layout place_transient(const Tensor& tensor, const Operation& maker);
  std::optional<Layout> try_shards(const Tensor& tensor, const Cuts& cuts, const Operation* maker,
                                   Bytes more_spare = {});
  std::vector<WeightsUse> weights_to_keep_resident() const;
  void keep_weights_in_l2();
  void keep_weights_in_shards();
  void keep_resident(const Tensor& tensor, const std::optional<Layout>& layout);
  Bytes most_transient_in(MemoryId first, std::size_t memories = 1);

  const ProgramPlan& plan_;
  CompileContext context_;
  // A tensor that is not here has only the layout that Placement keeps.
  std::unordered_map<const Tensor*, std::vector<LayoutPtr>> layouts_;
  // Each iteration shards its temporaries as the first did.
  std::unordered_map<const Tensor*, Cuts> cuts_;
  // The resident copies of these weights are yet to be filled.
  std::unordered_set<const Tensor*> unloaded_;
};

}  // namespace millrace
