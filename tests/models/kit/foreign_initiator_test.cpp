// What an initiator from another platform may ask of our targets.

#include <tlm_utils/simple_initiator_socket.h>

#include <map>
#include <numeric>

#include "models/cache/cache.hpp"
#include "models/dram/dram_controller.hpp"
#include "models/fabric/crossbar.hpp"
#include "models/host/host_memory.hpp"
#include "models/pcie/pcie_link.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

using Data = std::vector<unsigned char>;
using sc_core::sc_time;

Data counting(std::size_t length) {
  Data data(length);
  std::iota(data.begin(), data.end(), 1);
  return data;
}

// It has no memory manager and none of our extensions.
struct Access : Payload {
  Access(tlm::tlm_command command, std::uint64_t address, Data bytes, Data mask = {})
      : data(std::move(bytes)), enables(std::move(mask)) {
    set_command(command);
    set_address(address);
    set_data_ptr(data.data());
    set_data_length(static_cast<unsigned>(data.size()));
    set_streaming_width(get_data_length());
    set_byte_enable_ptr(enables.empty() ? nullptr : enables.data());
    set_byte_enable_length(static_cast<unsigned>(enables.size()));
  }

  Data data, enables;
};
constexpr auto reading = tlm::TLM_READ_COMMAND;
constexpr auto writing = tlm::TLM_WRITE_COMMAND;

struct Processor : sc_core::sc_module {
  explicit Processor(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_nb_transport_bw(this, &Processor::backward);
  }

  tlm::tlm_response_status call(Payload& access, Time ahead = {}) {
    sc_time delay = sc_time::from_value(ahead.count());
    socket->b_transport(access, delay);
    sc_core::wait(delay);
    return access.get_response_status();
  }
  void begin(Payload& access) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_time delay;
    socket->nb_transport_fw(access, phase, delay);
  }
  tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, sc_time& /*delay*/) {
    (phase == tlm::END_REQ ? accepted : answered)[&payload] = now();
    return phase == tlm::END_REQ ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
  }
  Data peek(std::uint64_t address, std::size_t length) {
    Access access(reading, address, Data(length));
    access.data.resize(socket->transport_dbg(access));
    return access.data;
  }

  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  std::map<const Payload*, Time> accepted, answered;
};

// Runs each in a thread of its own, and requires that all return.
void run_threads(const std::vector<std::function<void()>>& bodies) {
  std::size_t returned = 0;
  for (const auto& body : bodies) {
    sc_core::sc_spawn([&] {
      body();
      ++returned;
    });
  }
  sc_core::sc_start();
  REQUIRE(returned == bodies.size());
}

// A target, with what it needs behind it. One socket stays for the test.
class Target {
 public:
  explicit Target(const std::string& kind) {
    const SramParams sram{.size = 1_MiB};
    if (kind == "sram") socket = &add<Sram>(sram, 1U).socket(0);
    if (kind == "host") socket = &add<HostMemory>(HostParams{.size = 1_MiB}, 1U).socket(0);
    if (kind == "dram" || kind == "masked dram") {
      const DramParams params =
          device("ddr4-3200", kind == "dram" ? "" : "controller.partial_writes=masked");
      end = params.capacity().count();
      socket = &add<DramController>(params, 1U).socket(0);
    }
    if (kind == "cache") {
      Cache& cache =
          add<Cache>(CacheParams{}, Cache::Sizes{64_KiB, 1_MiB}, add<Sram>(sram, 0U), 1U);
      for (const bool writes : {false, true}) end_in_memory(cache.memory_socket(0, writes));
      add<Processor>().socket.bind(cache.socket(1));
      socket = &cache.socket(0);
    }
    if (kind == "crossbar") {
      base = 0x400000;
      end += base;
      Crossbar& crossbar = add<Crossbar>(FabricParams{}, 1U,
                                         std::vector<Crossbar::Route>{{{Address{base}, 1_MiB}, 1}});
      end_in_memory(crossbar.output(0, 0));
      socket = &crossbar.input(0);
    }
    if (kind == "pcie") {
      PcieLink& link = add<PcieLink>(PcieParams{.channels = 1});
      HostMemory& host = add<HostMemory>(HostParams{.size = 1_MiB}, 2U);
      for (const bool writes : {false, true}) {
        wiring_.join(link.host_socket(writes), host.socket(writes ? 1 : 0));
      }
      add<Processor>().socket.bind(link.device_socket(0, true));
      socket = &link.device_socket(0, false);
    }
    has_checkers_ = kind == "cache" || kind == "crossbar" || kind == "pcie";
  }

  void check_protocol() const {
    if (has_checkers_) wiring_.run();
  }

  TargetSocket* socket = nullptr;
  std::uint64_t base = 0, end = (1_MiB).count();

 private:
  template <class Module>
  Module& add(const auto&... arguments) {
    auto module = std::make_shared<Module>(fresh_name(), arguments...);
    modules_.push_back(module);
    return *module;
  }
  void end_in_memory(InitiatorSocket& from) {
    wiring_.join(from, add<Sram>(SramParams{.size = 1_MiB}, 1U).socket(0));
  }

  std::vector<std::shared_ptr<void>> modules_;
  Wiring wiring_;
  bool has_checkers_;
};

using Scenario = std::function<void(const std::string& kind, Processor&, const Target&)>;

void with_every_target(const Scenario& script) {
  std::deque<Target> targets;
  std::deque<Processor> processors;
  std::vector<std::function<void()>> bodies;
  for (const std::string kind :
       {"sram", "host", "dram", "masked dram", "cache", "crossbar", "pcie"}) {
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
}  // namespace millrace::test
