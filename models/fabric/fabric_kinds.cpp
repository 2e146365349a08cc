#include <array>

#include "models/fabric/crossbar_fabric.hpp"
#include "models/fabric/fabric.hpp"

namespace millrace {
namespace {

struct FabricKind {
  std::string_view name;  // as `fabric.kind` gives it
  std::unique_ptr<Fabric> (*make)(const FabricParams&, const FabricLayout&);
};

template <class Kind>
std::unique_ptr<Fabric> construct(const FabricParams& params, const FabricLayout& layout) {
  return std::make_unique<Kind>(params, layout);
}

// The first kind is the default.
constexpr auto fabric_kinds = std::to_array<FabricKind>({
    {"crossbar", construct<CrossbarFabric>},
});

}  // namespace

std::vector<std::string_view> fabric_kind_names() {
  std::vector<std::string_view> names;
  for (const FabricKind& kind : fabric_kinds) names.push_back(kind.name);
  return names;
}

std::unique_ptr<Fabric> make_fabric(const FabricParams& params, const FabricLayout& layout) {
  return fabric_kinds.at(params.kind).make(params, layout);
}

}  // namespace millrace
