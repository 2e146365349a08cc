#include "models/core/engine_model.hpp"

#include <fmt/core.h>

#include "models/core/in_memory_model.hpp"
#include "models/core/pixel_array_model.hpp"
#include "models/core/systolic_model.hpp"
#include "models/core/tensor_core_model.hpp"
#include "models/core/vector_model.hpp"

namespace millrace {
namespace {

template <class Model>
std::unique_ptr<EngineModel> make() {
  return std::make_unique<Model>();
}

constexpr std::array kinds{
    EngineKind{"systolic", make<SystolicModel>},
    EngineKind{"tensor_core", make<TensorCoreModel>},
    EngineKind{"vector", make<VectorModel>},
    EngineKind{"in_memory", make<InMemoryModel>},
    EngineKind{"pixel_array", make<PixelArrayModel>},
};

}  // namespace

void check_mac_rate(const std::string& key, double rate) {
  if (rate > 0 && rate < 0x1p-10) {
    throw ParameterError(key, fmt::format("{} is too small; give 0 or at least 1/1024", rate));
  }
}

std::span<const EngineKind> engine_kinds() {
  return kinds;
}

}  // namespace millrace
