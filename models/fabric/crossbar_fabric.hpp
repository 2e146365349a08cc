#pragma once

#include "models/fabric/crossbar.hpp"
#include "models/fabric/fabric.hpp"

namespace millrace {

// A fabric of two crossbars, one for reads and one for writes.
class CrossbarFabric : public Fabric {
 public:
  CrossbarFabric(const FabricParams& params, const FabricLayout& layout)
      : reads_("read_fabric", params, layout), writes_("write_fabric", params, layout) {}

  TargetSocket& input(std::size_t requester, bool writes) override {
    return (writes ? writes_ : reads_).input(requester);
  }
  InitiatorSocket& output(std::size_t endpoint, std::size_t port, bool writes) override {
    return (writes ? writes_ : reads_).output(endpoint, port);
  }

  PortTraffic input_traffic(std::size_t requester) const override {
    return {&reads_.input_traffic(requester), &writes_.input_traffic(requester)};
  }
  PortTraffic output_traffic(std::size_t endpoint, std::size_t port) const override {
    return {&reads_.output_traffic(endpoint, port), &writes_.output_traffic(endpoint, port)};
  }

 private:
  Crossbar reads_, writes_;
};

}  // namespace millrace
