// What an initiator from another platform may ask of our targets.

#include "tests/models/kit/foreign_platform.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"

namespace millrace::test::foreign {
namespace {

using Scenario = std::function<void(const std::string& kind, Processor&, const Target&)>;

void with_every_target(const Scenario& script) {
  std::deque<Target> targets;
  std::deque<Processor> processors;
  std::vector<std::function<void()>> bodies;
  for (const std::string& kind : target_kinds) {
    Target& target = targets.emplace_back(kind);
    Processor& processor = processors.emplace_back(fresh_name());
    processor.socket.bind(*target.socket);
    bodies.emplace_back([&, kind] {
      INFO(kind);
      script(kind, processor, target);
    });
  }
  // One after another, so that the messages of a failure are its own.
  run_threads({[&] {
    for (const auto& body : bodies) body();
  }});
  for (const Target& target : targets) target.check_protocol();
}

TEST_CASE("foreign initiator: every target reads back what a blocking call wrote") {
  with_every_target([](const std::string&, Processor& processor, const Target& target) {
    Access write(writing, target.base + 4001, counting(1000));
    Access read(reading, target.base + 4001, Data(1000));
    for (Access* access : {&write, &read}) {
      const Time before = now();
      CHECK(processor.call(*access) == tlm::TLM_OK_RESPONSE);
      CHECK(now() > before);
    }
    CHECK(read.data == counting(1000));
    CHECK(!read.has_mm());
  });
}

TEST_CASE("foreign initiator: debug transport shares the contents and stops at the end") {
  with_every_target([](const std::string&, Processor& processor, const Target& target) {
    const Time before = now();
    Access poke(writing, target.end - 8, counting(16));
    poke.set_streaming_width(0);
    CHECK(processor.socket->transport_dbg(poke) == 8);
    CHECK(processor.peek(target.end - 8, 16) == counting(8));
    CHECK(processor.peek(target.end, 16).empty());
    Access ignored(tlm::TLM_IGNORE_COMMAND, target.base, Data(4));
    CHECK(processor.socket->transport_dbg(ignored) == 0);
    CHECK(now() == before);

    Access read(reading, target.end - 8, Data(8));
    processor.call(read);
    CHECK(read.data == counting(8));
  });
}

TEST_CASE("foreign initiator: a write across a target's end is an error and changes nothing") {
  with_every_target([](const std::string& kind, Processor& processor, const Target& target) {
    const Data first = processor.peek(target.base, 32);
    const Data last = processor.peek(target.end - 32, 32);
    for (const std::uint64_t address : {target.end - 32, ~std::uint64_t{31}}) {
      Access write(writing, address, counting(64));
      CHECK(processor.call(write) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    Access read(reading, target.base, Data(32));
    processor.call(read);
    CHECK(read.data == first);
    // A link cuts a transfer into packets, and the host takes those that it has addresses for.
    CHECK(processor.peek(target.end - 32, 32) == (kind == "pcie" ? counting(32) : last));
  });
}

TEST_CASE("foreign initiator: byte enables are honoured or refused") {
  with_every_target([](const std::string& kind, Processor& processor, const Target& target) {
    Access all(writing, target.base, counting(6), {0xff});
    CHECK(processor.call(all) == tlm::TLM_OK_RESPONSE);

    Access read(reading, target.base, Data(6, 9), {0xff, 0, 0, 0xff});
    const bool reads = kind != "pcie";
    CHECK(processor.call(read) ==
          (reads ? tlm::TLM_OK_RESPONSE : tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE));
    CHECK(read.data == (reads ? Data{1, 9, 9, 4, 5, 9} : Data(6, 9)));

    Access write(writing, target.base, Data(6, 7), {0, 0xff});
    const bool writes = reads && kind != "dram" && kind != "cache";
    CHECK(processor.call(write) ==
          (writes ? tlm::TLM_OK_RESPONSE : tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE));
    CHECK(processor.peek(target.base, 6) == (writes ? Data{1, 7, 3, 7, 5, 7} : counting(6)));
  });
}

TEST_CASE("foreign initiator: what a target cannot do has its status and changes nothing") {
  with_every_target([](const std::string& kind, Processor& processor, const Target& target) {
    Access first(writing, target.base, counting(8));
    processor.call(first);
    const auto status_with = [&](const std::function<void(Access&)>& change) {
      Access access(writing, target.base, Data(8), {0xff});
      change(access);
      return processor.call(access);
    };
    CHECK(status_with([](Access& it) { it.set_streaming_width(4); }) ==
          tlm::TLM_BURST_ERROR_RESPONSE);
    CHECK(status_with([](Access& it) { it.set_byte_enable_length(0); }) ==
          tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    CHECK(status_with([&](Access& it) { it.set_address(target.end); }) ==
          tlm::TLM_ADDRESS_ERROR_RESPONSE);
    CHECK(status_with([](Access& it) { it.set_command(tlm::TLM_IGNORE_COMMAND); }) ==
          tlm::TLM_OK_RESPONSE);
    // A crossbar would pass these on, and the checker behind it would object.
    if (kind != "crossbar") {
      CHECK(status_with([](Access& it) { it.set_data_length(0); }) ==
            tlm::TLM_BURST_ERROR_RESPONSE);
      CHECK(status_with([](Access& it) { it.set_data_ptr(nullptr); }) ==
            tlm::TLM_GENERIC_ERROR_RESPONSE);
    }
    CHECK(processor.peek(target.base, 8) == counting(8));
  });
}

TEST_CASE("foreign initiator: a blocking call takes as long as a non-blocking one") {
  std::deque<Target> targets;
  std::deque<Processor> processors;
  std::deque<Requester> requesters;
  std::vector<std::function<void()>> bodies;
  std::vector<Time> ends(6);
  for (const char* kind : {"sram", "host", "dram", "cache", "crossbar", "pcie"}) {
    const Target& twin = targets.emplace_back(kind);
    requesters.emplace_back(fresh_name()).socket().bind(*twin.socket);
    requesters.back().read(twin.base, 2_KiB, 50_ns);
    Processor& processor = processors.emplace_back(fresh_name());
    processor.socket.bind(*targets.emplace_back(kind).socket);
    bodies.emplace_back([&, index = bodies.size()] {
      Access read(reading, twin.base, Data(2048));
      processor.call(read, 50_ns);
      ends[index] = now();
    });
  }
  run_threads(bodies);
  for (std::size_t i = 0; i < ends.size(); ++i) CHECK(ends[i] == requesters[i].done_at(0));
}

TEST_CASE("foreign initiator: blocking and non-blocking calls queue for one socket in order") {
  Processor processor("processor");
  FixedMemory memory("memory", 10_ns, 1, 1);
  processor.socket.bind(memory.socket(0));
  PacketPool pool;
  Packet& pooled = pool.make(false, Address{}, 4_B, 0);
  Access unmanaged(reading, 0, Data(4));
  std::map<Time, Time> ends;
  const auto call_at = [&](Time when) {
    return [&, when] {
      Access access(reading, 0, Data(4));
      processor.call(access, when);
      ends[when] = now();
    };
  };
  run_threads({call_at(0_ns), call_at(1_ns), call_at(3_ns), [&] {
                 sc_core::wait(2, sc_core::SC_NS);
                 pooled.acquire();
                 processor.begin(pooled);
                 CHECK_THROWS_WITH(processor.begin(unmanaged),
                                   Catch::Contains("a request is open"));
                 sc_core::wait(19, sc_core::SC_NS);
                 processor.begin(unmanaged);
               }});

  // One at a time, 10 ns each, in the order of 0, 1, 2, 3 and 21 ns.
  CHECK(ends[0_ns] == 10_ns);
  CHECK(ends[1_ns] == 20_ns);
  CHECK(processor.accepted[&pooled] == 20_ns);
  CHECK(processor.answered[&pooled] == 30_ns);
  CHECK(ends[3_ns] == 40_ns);
  CHECK(processor.answered[&unmanaged] == 50_ns);
  CHECK(unmanaged.is_response_ok());
  CHECK(pooled.get_ref_count() == 1);
}

TEST_CASE("foreign initiator: writes that wait in a link's read socket all get their turn") {
  Target target("pcie");
  Requester requester("requester");
  requester.socket().bind(*target.socket);
  for (std::uint64_t page = 0; page < 4; ++page) requester.write(page * 4096, 4_KiB);
  target.check_protocol();
  CHECK(requester.status(3) == tlm::TLM_OK_RESPONSE);
}

}  // namespace
}  // namespace millrace::test::foreign
