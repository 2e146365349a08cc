#pragma once

#include <deque>
#include <unordered_set>

#include "sim/compile/choices.hpp"
#include "sim/compile/context.hpp"
#include "sim/compile/program.hpp"

namespace millrace {

// Weights that do not all fit in L2 leave a quarter of it to stage the others.
inline constexpr std::uint64_t staging_share = 4;

inline constexpr const char* first_l1 = "l1:0";

// Where an instance keeps a tensor that a single one would keep in `memory`.
std::string own_memory(const std::string& memory, std::size_t first_core);

// What all the instances of a program share.
struct Blueprint {
  Program program;
  UsesByTensor uses;
  std::string home;       // the memory for what fits nowhere better
  std::string near_host;  // one that the host reaches
  Placement& placement;
  ChoiceBook& book;
  std::optional<MemoryId> inner_home;  // one to try before `home`

  // Whether a tensor has room only from its first write to its last read.
  bool is_transient(const Tensor& tensor) const {
    const auto use = uses.find(&tensor);
    return (is_intermediate(tensor) || tensor.is_short_lived) && use != uses.end() &&
           !use->second.is_read_first;
  }
};

// One copy of a program, on its own part of the machine. It has its own of the tensors that are
// written, and places temporaries as their operations come up.
class Instance {
 public:
  Instance(const Blueprint& blueprint, CompileContext context)
      : blueprint_(blueprint), context_(std::move(context)) {}

  CompileContext& context() { return context_; }
  // Its iterations use these in turn, in place of `original`.
  void own(const Tensor& original, Declarations copies) { bound_[&original] = std::move(copies); }
  // Gives weights a place in L2 beside the temporaries, in the order of their use.
  void keep_weights_resident();

  // Adds the operation at `index` on this instance's tensors, after any copy that it needs first.
  void emit(std::size_t index, std::uint64_t round, std::deque<Operation>& into);
  // Once that operation is compiled: frees the temporaries that it was the last to use.
  void retire(std::size_t index);

 private:
  std::shared_ptr<const Tensor> bound(const std::shared_ptr<const Tensor>& tensor,
                                      const Operation& user, std::uint64_t round,
                                      std::deque<Operation>& into);
  std::shared_ptr<Tensor> place_transient(const Tensor& original, const Operation& maker);
  Bytes most_transient_in(MemoryId memory);

  const Blueprint& blueprint_;
  CompileContext context_;
  std::unordered_map<const Tensor*, Declarations> bound_;
  std::unordered_set<const Tensor*> unloaded_;  // weights whose resident copy is yet to be filled
};

}  // namespace millrace
