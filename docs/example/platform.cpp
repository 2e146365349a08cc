// processor --+              +-- DRAM controller
//             +-- crossbar --+
// DMA engine -+              +-- the DMA engine's registers

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstring>

#include "models/dma/dma_engine.hpp"
#include "models/dram/devices.hpp"
#include "models/dram/dram_controller.hpp"
#include "models/fabric/crossbar.hpp"
#include "processor.hpp"

using namespace millrace;

// The engine takes its descriptors by a function call, so a platform chooses its own registers.
class DmaRegisters : public sc_core::sc_module {
 public:
  DmaRegisters(const sc_core::sc_module_name& name, DmaEngine& engine)
      : sc_module(name), engine_(engine) {
    socket.register_b_transport(this, &DmaRegisters::b_transport);
  }

  tlm_utils::simple_target_socket<DmaRegisters> socket{"socket"};

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    const std::uint64_t offset = payload.get_address();
    if (offset % 8 != 0 || offset > dma_length || payload.get_data_length() != 8) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &at(offset), 8);
    if (payload.is_write()) std::memcpy(&at(offset), payload.get_data_ptr(), 8);
    if (payload.is_write() && offset == dma_length && at(dma_length) != 0) {
      const Transfer transfer{
          Address{at(dma_from)}, Address{at(dma_to)}, Bytes{at(dma_length)}, {}};
      engine_.submit({transfer, std::nullopt}, [this](const Ending&) { at(dma_length) = 0; });
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
  std::uint64_t& at(std::uint64_t offset) { return values_[offset / 8]; }

  DmaEngine& engine_;
  std::array<std::uint64_t, 3> values_{};
};

int sc_main(int /*argc*/, char** /*argv*/) {
  DramParams ddr4 = dram_device("ddr4-3200");
  ddr4.channels = 2;
  constexpr std::size_t requesters = 3;

  Processor processor("processor");
  DmaEngine dma("dma", DmaParams{});
  DmaRegisters registers("registers", dma);
  DramController dram("dram", ddr4, requesters);
  // DRAM has a port for each requester. The registers have one for all.
  Crossbar crossbar(
      "crossbar", FabricParams{}, requesters,
      {{{Address{0}, ddr4.capacity()}, std::nullopt}, {{Address{dma_base}, 4_KiB}, 1}});

  processor.socket.bind(crossbar.input(0));
  dma.socket(Side::fabric, /*writes=*/false).bind(crossbar.input(1));
  dma.socket(Side::fabric, /*writes=*/true).bind(crossbar.input(2));
  for (std::size_t port = 0; port < requesters; ++port) {
    crossbar.output(0, port).bind(dram.socket(port));
  }
  crossbar.output(1, 0).bind(registers.socket);

  sc_core::sc_spawn([&processor] { processor.run(); });
  sc_core::sc_start();

  std::cout << "DRAM moved " << dram.traffic().bytes().count() << " bytes\n"
            << (processor.passed ? "The copy is right\n" : "The copy is WRONG\n");
  return processor.passed ? 0 : 1;
}
