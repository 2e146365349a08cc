#include "sim/frontend/inspect.hpp"

#include <map>
#include <span>

namespace millrace {
namespace {

struct TensorUse {
  bool is_written = false;
  bool is_scales = false;
};

bool counts_as_weights(const Tensor& tensor, const TensorUse& use) {
  if (tensor.values) return false;
  return tensor.role == Role::weights ||
         (tensor.role == Role::temporary && !use.is_written && tensor.in != host_memory);
}

}  // namespace

ModelInfo inspect(Workload& workload) {
  if (const auto model = workload.info().model) return *model;
  ModelInfo model;
  std::map<std::shared_ptr<const Tensor>, TensorUse> uses;
  while (const std::optional<Statement> statement = workload.next()) {
    const auto* const op = std::get_if<Operation>(&*statement);
    if (op == nullptr) continue;
    count_macs(*op, model.macs);
    for_each_view(
        *op, [&](const View& view, bool writes) { uses[view.shared_root()].is_written |= writes; });
    if (!op->is_product()) continue;
    for (const View& scales : std::span(op->inputs).subspan(2)) {
      uses[scales.shared_root()].is_scales = true;
    }
  }
  for (const auto& [tensor, use] : uses) {
    if (tensor->role == Role::state && !tensor->values) model.kv_bytes += tensor->size();
    if (!counts_as_weights(*tensor, use)) continue;
    model.weight_bytes += tensor->size();
    if (!use.is_scales) model.parameters += elements_of(tensor->shape);
  }
  return model;
}

}  // namespace millrace
