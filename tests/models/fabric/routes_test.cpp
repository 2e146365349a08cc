// The ends of a crossbar's routes.

#include "models/fabric/crossbar.hpp"
#include "tests/models/kit/foreign_platform.hpp"
#include "tests/support/fixed_memory.hpp"

namespace millrace::test::foreign {
namespace {

// Two routes of 4 KiB side by side, and one at the top of the address space. Each leads to a port
// of one memory that is far larger.
struct Windows {
  static constexpr std::uint64_t top = ~std::uint64_t{4095};

  Windows() {
    processor.socket.bind(crossbar.input(0));
    for (std::size_t route = 0; route < 3; ++route)
      crossbar.output(route, 0).bind(memory.socket(route));
  }
  Data stored(std::uint64_t address, std::size_t length) {
    Data data(length);
    memory.contents().read(Address{address}, data);
    return data;
  }

  Processor processor{"processor"};
  Crossbar crossbar{
      "crossbar",
      FabricParams{},
      1,
      {{{Address{}, 4_KiB}, 1}, {{Address{4096}, 4_KiB}, 1}, {{Address{top}, 4_KiB}, 1}}};
  FixedMemory memory{"memory", 10_ns, 3};
};

TEST_CASE("fabric: a request across the end of a route is an address error and goes nowhere") {
  Windows rig;
  run_threads({[&] {
    for (const std::uint64_t base : {std::uint64_t{0}, std::uint64_t{4096}, Windows::top}) {
      for (const auto command : {reading, writing}) {
        Access blocking(command, base + 4096 - 47, Data(48));
        CHECK(rig.processor.call(blocking) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
        Access other(command, base + 4096 - 47, Data(48));
        rig.processor.begin(other);
        sc_core::wait(1, sc_core::SC_US);
        CHECK(other.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE);
      }
    }
    CHECK(rig.memory.log.empty());
    Access last(writing, Windows::top + 4096 - 48, Data(48));
    CHECK(rig.processor.call(last) == tlm::TLM_OK_RESPONSE);

    // A stream stays within its width, so it reaches the memory, which has no streaming.
    Access stream(writing, 4096 - 4, Data(48));
    stream.set_streaming_width(4);
    CHECK(rig.processor.call(stream) == tlm::TLM_BURST_ERROR_RESPONSE);
  }});
}

TEST_CASE("fabric: a debug access stops at the end of its route") {
  Windows rig;
  run_threads({[&] {
    const Data beyond = rig.stored(4096, 28);
    for (const std::uint64_t base : {std::uint64_t{0}, std::uint64_t{4096}, Windows::top}) {
      Access poke(writing, base + 4096 - 20, counting(48));
      CHECK(rig.processor.socket->transport_dbg(poke) == 20);
      CHECK(poke.get_address() == base + 4096 - 20);
      CHECK(poke.get_data_length() == 48);
      CHECK(rig.processor.peek(base + 4096 - 20, 48) == counting(20));
      CHECK(rig.stored(4096, 28) == beyond);
    }
  }});
}

TEST_CASE("fabric: routes that overlap, are out of order or have no port are refused") {
  const auto build = [](const std::vector<Crossbar::Route>& routes) {
    const Crossbar crossbar(fresh_name(), FabricParams{}, 1, routes);
  };
  CHECK_THROWS_WITH(build({{{Address{}, 4_KiB}, 1}, {{Address{4095}, 4_KiB}, 1}}),
                    Catch::Contains("route 1 begins before"));
  CHECK_THROWS_WITH(build({{{Address{8192}, 4_KiB}, 1}, {{Address{}, 4_KiB}, 1}}),
                    Catch::Contains("route 1 begins before"));
  CHECK_THROWS_WITH(build({{{Address{}, 4_KiB}, 0}}), Catch::Contains("route 0 has no port"));
}

}  // namespace
}  // namespace millrace::test::foreign
