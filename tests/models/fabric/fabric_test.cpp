// What every kind of fabric must do.

#include "models/fabric/fabric.hpp"

#include <deque>

#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// A requester, and 1 MiB that is interleaved over two memories in stripes of 256 B.
struct SlicedMachine : sc_core::sc_module {
  static constexpr std::uint64_t start = 0x100000;

  SlicedMachine(const sc_core::sc_module_name& name, FabricKind kind)
      : sc_module(name),
        fabric(make_fabric({.kind = kind}, {.requesters = 1,
                                            .routes = {{{Address{start}, 1_MiB}, 2, 256_B}},
                                            .shared_ports = {1, std::nullopt}})) {
    wiring.join(reader.socket(), fabric->input(0, false));
    wiring.join(writer.socket(), fabric->input(0, true));
    for (std::size_t slice = 0; slice < 2; ++slice) {
      slices.emplace_back(fresh_name(), 10_ns, 2);
      wiring.join(fabric->output(slice, 0, false), slices[slice].socket(0));
      wiring.join(fabric->output(slice, 0, true), slices[slice].socket(1));
    }
  }

  std::unique_ptr<Fabric> fabric;
  Requester reader{"reader"}, writer{"writer"};
  std::deque<FixedMemory> slices;
  Wiring wiring;
};

std::vector<std::uint64_t> addresses_seen(const FixedMemory& memory) {
  std::vector<std::uint64_t> addresses;
  for (const FixedMemory::Access& access : memory.log) addresses.push_back(access.address.value());
  return addresses;
}

Bytes bytes_through(const Fabric::PortTraffic& port) {
  Bytes bytes;
  for (const Traffic* part : port) bytes += part->bytes();
  return bytes;
}

TEST_CASE("fabric: each kind takes a request to the slice that holds it, at its local address") {
  constexpr std::uint64_t start = SlicedMachine::start;
  std::deque<SlicedMachine> machines;
  for (std::size_t kind = 0; kind < fabric_kind_names().size(); ++kind) {
    SlicedMachine& machine = machines.emplace_back(fresh_name(), static_cast<FabricKind>(kind));
    machine.reader.read(start + 16, 64_B);
    machine.reader.read(start + 256, 256_B);
    machine.reader.read(start + 512 + 8, 32_B);
    machine.reader.read(start + 200, 57_B);  // one byte into the next stripe
    machine.writer.write(start + 768 + 128, 128_B, 1_us);
  }
  sc_core::sc_start();

  for (const SlicedMachine& machine : machines) {
    CHECK(addresses_seen(machine.slices[0]) == std::vector<std::uint64_t>{16, 256 + 8});
    CHECK(addresses_seen(machine.slices[1]) == std::vector<std::uint64_t>{0, 256 + 128});
    CHECK(machine.reader.status(3) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(bytes_through(machine.fabric->output_traffic(0, 0)) == 64_B + 32_B);
    CHECK(bytes_through(machine.fabric->output_traffic(1, 0)) == 256_B + 128_B);
    CHECK(bytes_through(machine.fabric->input_traffic(0)) == 480_B);
  }
}

TEST_CASE("fabric: a layout must give the ports of each endpoint, and of no other") {
  const std::size_t entries = GENERATE(1U, 3U);
  FabricLayout layout{.requesters = 1, .routes = {{{Address{}, 1_MiB}, 2, 256_B}}};
  layout.shared_ports.resize(entries);
  CHECK_THROWS_WITH(
      make_fabric({.kind = FabricKind::crossbar}, layout),
      Catch::Contains("shared_ports needs an entry for each of 2 endpoints, but has " +
                      std::to_string(entries)));
}

}  // namespace
}  // namespace millrace::test
