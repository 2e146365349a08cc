#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

// An engine's direct ports to memories other than L1. They bypass the fabric.
struct EnginePorts {
  std::vector<std::string> memories;
  Bytes width = 1_MiB;

  Parameters parameters() {
    return {
        {"ports.memories", param::Names{&memories},
         "The on-chip memories to which it has a port of its own. It reads the second operand of a "
         "product there in place, and any operand of an operation in `compile.untiled`.",
         no_role},
        {"ports.width", param::Width{&width}, "What each such port carries in a cycle.",
         KeyRole{.scaling = KeyScaling::hardware, .ideal = ideal::Most{}, .part = "fabric"}},
    };
  }
};

// The part of a tile's traffic that takes one port.
struct PortLoad {
  Bytes read, written;
};
// This has a load for each of an engine's ports, or is empty.
using PortLoads = std::vector<PortLoad>;

}  // namespace millrace
