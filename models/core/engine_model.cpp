#include "models/core/engine_model.hpp"

#include "models/core/systolic_model.hpp"
#include "models/core/vector_model.hpp"

namespace millrace {
namespace {

template <class Model>
std::unique_ptr<EngineModel> make() {
  return std::make_unique<Model>();
}

constexpr std::array kinds{
    EngineKind{"systolic", make<SystolicModel>},
    EngineKind{"vector", make<VectorModel>},
};

}  // namespace

std::span<const EngineKind> engine_kinds() {
  return kinds;
}

}  // namespace millrace
