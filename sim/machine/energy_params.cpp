#include "sim/machine/energy_params.hpp"

#include <fmt/core.h>

namespace millrace {

Parameters EnergyParams::parameters() {
  const auto cost = [](double& value) { return param::Real{&value, 0, 1e9}; };
  Parameters list;
  for (std::size_t type = 0; type < data_types.size(); ++type) {
    list.push_back({fmt::format("mac_pj.{}", data_types[type].name), cost(mac_pj[type]),
                    "One useful multiply-accumulate. Of unlike operands, the dearer counts."});
  }
  list.insert(
      list.end(),
      {
          {"vector_pj", cost(vector_pj), "One lane operation on one element."},
          {"l1_pj_per_byte", cost(l1_pj_per_byte),
           "A byte that L1's banks read or write, counting whole words."},
          {"l2_pj_per_byte", cost(l2_pj_per_byte), "The same for L2 and further on-chip memories."},
          {"fabric_pj_per_byte", cost(fabric_pj_per_byte),
           "A byte of data that crosses the fabric, with its way through a DMA engine."},
          {"hop_pj_per_byte", cost(hop_pj_per_byte),
           "Besides that, each link between routers that such a byte takes, with its router."},
          {"pcie_pj_per_byte", cost(pcie_pj_per_byte),
           "A byte on the wire, packet overhead included."},
          {"interconnect_pj_per_byte", cost(interconnect_pj_per_byte),
           "The same on a link between chips, for each hop."},
          {"core_leakage_mw", cost(core_leakage_mw), "Static power of a core, without its L1."},
          {"sram_leakage_mw_per_mib", cost(sram_leakage_mw_per_mib),
           "Static power of a MiB of any on-chip memory."},
      });
  return list;
}

}  // namespace millrace
