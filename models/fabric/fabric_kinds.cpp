#include <stdexcept>

#include "models/fabric/crossbar_fabric.hpp"
#include "models/fabric/fabric.hpp"

namespace millrace {

std::unique_ptr<Fabric> make_fabric(const FabricParams& params, const FabricLayout& layout) {
  switch (params.kind) {
    case FabricKind::crossbar:
      return std::make_unique<CrossbarFabric>(params, layout);
  }
  throw std::invalid_argument("there is no such kind of fabric");
}

}  // namespace millrace
