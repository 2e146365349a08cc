#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <map>
#include <numeric>

#include "models/cache/cache.hpp"
#include "models/dram/dram_controller.hpp"
#include "models/fabric/crossbar.hpp"
#include "models/host/host_memory.hpp"
#include "models/pcie/pcie_link.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

// The parts of a platform that is not ours, and each of our targets to put in it.
namespace millrace::test::foreign {

using Data = std::vector<unsigned char>;
using sc_core::sc_time;

inline Data counting(std::size_t length) {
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
inline constexpr auto reading = tlm::TLM_READ_COMMAND;
inline constexpr auto writing = tlm::TLM_WRITE_COMMAND;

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
inline void run_threads(const std::vector<std::function<void()>>& bodies) {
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

inline const std::vector<std::string> target_kinds{"sram",  "host",     "dram", "masked dram",
                                                   "cache", "crossbar", "pcie"};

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
      Sram& memory = add<Sram>(sram, 2U);
      for (const bool writes : {false, true}) {
        wiring_.join(cache.memory_socket(0, writes), memory.socket(writes ? 1 : 0));
      }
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

}  // namespace millrace::test::foreign
