#include "tests/sim/support/starved.hpp"

#include "tests/sim/support/lab.hpp"

namespace millrace::test {

std::string copy(const std::string& from, const std::string& to) {
  return R"({"op": "copy", "from": ")" + from + R"(", "to": ")" + to + R"("},)";
}

std::string one_copy(const std::string& from, const std::string& to, const std::string& bytes) {
  return trace(tensor("a", bytes, from) + tensor("b", bytes, to), copy("a", "b"));
}

std::vector<Starved> starved_machines() {
  const std::string product =
      trace(tensor("a", "512, 256", "dram") + tensor("b", "256, 256", "dram") +
                tensor("c", "512, 256", "l2"),
            R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})");
  const std::string gather =
      trace(tensor("a", "100000, 256", "dram") +
                tensor("i", "256", "dram", "i32", R"("values": {"uniform": true})") +
                tensor("b", "256, 256", "l2"),
            R"({"op": "gather", "table": "a", "indices": "i", "to": "b"})");
  const std::string relu = trace(tensor("a", "262144", "dram") + tensor("b", "262144", "l2"),
                                 R"({"op": "relu", "inputs": ["a"], "to": "b"})");
  const std::string load = one_copy("l2", "l1:0");
  const std::string upload = one_copy("host", "dram");
  return {
      {cause::macs,
       product,
       {"cores.engines.matrix.rows=4", "compile.cores=4"},
       "cores.engines.matrix."},
      {cause::vector, relu, {"cores.engines.vector.lanes=1"}, "cores."},
      {cause::l1_bandwidth,
       product,
       {"cores.l1.banks=1", "cores.l1.bank_width=16B"},
       "cores.l1.bank"},
      {cause::l1_latency, load, {"cores.l1.latency=2000cycles"}, "cores.l1.latency"},
      {cause::l2_bandwidth, load, {"l2.banks=1"}, "l2.bank"},
      {cause::l2_latency, gather, {"l2.latency=2000cycles"}, "l2.latency"},
      {cause::fabric_bandwidth, product, {"fabric.width=8B"}, "fabric.width"},
      {cause::fabric_latency, load, {"fabric.latency=1000cycles"}, "fabric.latency"},
      {cause::dma_in_flight, one_copy("dram", "l2"), {"dma.outstanding=1"}, "dma."},
      {cause::dma_in_flight, upload, {"dma.packet=128B"}, "dma."},
      {cause::dma_startup, product, {"dma.startup=20000cycles"}, "dma.startup"},
      {cause::dma_bandwidth, gather, {"dma.width=2B"}, "dma.width"},
      {cause::dram_bandwidth, product, {"dram.channels=1", "dram.device=lpddr5-6400"}, "dram."},
      {cause::dram_row_conflicts, gather, {"dram.channels=1"}, "dram."},
      {cause::dram_latency, gather, {"dram.controller.latency=5us"}, "dram.controller.latency"},
      {cause::pcie_bandwidth, upload, {"pcie.lanes=1"}, "pcie."},
      {cause::pcie_bandwidth, one_copy("dram", "host"), {"pcie.generation=1"}, "pcie.generation"},
      {cause::host_latency, upload, {"host.latency=50us"}, "host.latency"},
      {cause::host_bandwidth, upload, {"host.bandwidth=1GB/s"}, "host.bandwidth"},
      {cause::host_launch, product, {"host.launch=1ms"}, "host.launch"},
  };
}

}  // namespace millrace::test
