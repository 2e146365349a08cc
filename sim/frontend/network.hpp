#pragma once

#include <deque>
#include <unordered_set>

#include "sim/frontend/memory_need.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// A workload that is built in memory, as from an ONNX file. The compiler places its tensors.
class Network : public Workload {
 public:
  // A network that keeps nothing only makes and checks views, for a reader that counts as it goes.
  enum class Keeps { all, nothing };
  explicit Network(Keeps keeps = Keeps::all) : keeps_all_(keeps == Keeps::all) {}
  bool keeps_all() const { return keeps_all_; }
  const MemoryNeed& need() const { return need_; }

  // `name` is made unique and valid in a trace. An error about the size is reported at `where`.
  View declare(const std::string& name, const Shape& shape, DataType dtype, Role role,
               const std::string& where, std::shared_ptr<const Values> values = nullptr);
  // Views the same elements in another shape. It moves nothing, unless `view` has gaps.
  View reshape(const View& view, const Shape& shape, const std::string& where);
  // Changes the role of a declared tensor, and of its reshapes.
  void set_role(const Tensor& root, Role role);
  // Checks the operation, resolves its names to labels, and appends it.
  void add(Operation op);

  // Call this last. It fails if the run, with all its iterations, cannot fit in memory.
  void describe(WorkloadInfo info);

  std::optional<Statement> next() override;
  double progress() const override;
  WorkloadInfo info() const override { return info_; }

 private:
  std::shared_ptr<Tensor> add_tensor(Tensor tensor);
  void check_memory(const std::string& where) const;

  bool keeps_all_;
  WorkloadInfo info_;
  Declarations tensors_;
  std::unordered_set<std::string> names_;
  std::deque<Operation> ops_;
  std::size_t handed_out_ = 0;
  MemoryNeed need_;
};

}  // namespace millrace
