#pragma once

#include <memory>

#include "models/dram/dram_causes.hpp"
#include "models/dram/lockstep.hpp"
#include "models/dram/service_channels.hpp"
#include "models/kit/tlm/memory.hpp"

namespace millrace {

// A DDR, LPDDR or HBM memory with its controller. The channels lag behind the kernel and catch up
// when a response could fall due, so one wake-up covers many commands.
class DramController : public Memory {
 public:
  DramController(const sc_core::sc_module_name& name, const DramParams& params, std::size_t ports);

  // Call this before the kernel starts.
  void log_commands(DramCommandLog log) { system_.log_commands(std::move(log)); }

  // Makes it arbitrate by the services of the packets' owners. A packet without one has that of its
  // port in `of_ports`, or else the default. Call this before the kernel starts.
  void arbitrate_by_service(std::vector<Service> of_ports = {});

  // At least so many more bytes are known to be coming, in work like that so far. A long run begins
  // to force its channel groups into step sooner.
  void foresee(Bytes bytes) {
    channels_.foresee(bytes.count() / system_.params().burst_size().count());
  }

  double peak_gb_s() const override { return system_.params().peak_gb_s(); }
  Bytes data_path_bytes() const override { return system_.total(Time{}).wanted; }
  Counters counters(Time end) const override { return system_.counters(end); }
  std::vector<Counters> channel_counters(Time end) const override {
    return system_.channel_counters(end);
  }
  const DramSystem& system() const { return system_; }

 private:
  struct Pending {
    Request request;
    Time accepted;
    dram::PinTime pins_before;
    dram::Lockstep::Reception reception;
  };
  struct Arrival {
    dram::Tick at;
    std::uint32_t port, tag;

    std::pair<dram::Tick, std::uint32_t> order() const { return {at, port}; }
  };

  bool accept(const Request& request) override;
  bool blocks_port(const Request& request) const;
  bool masks_writes() const override;
  void hand_out(const Arrival& arrival);
  void catch_up();
  void finish(std::uint32_t tag, dram::Tick data_end);
  void record(const Pending& pending, Time end);
  Cause full_port_cause() const override { return cause::dram_latency; }
  void wake_for(dram::Tick data_end) { wakeup_.fire_by(system_.response_time(data_end)); }

  DramSystem system_;
  dram::Lockstep channels_;
  std::unique_ptr<dram::ServiceChannels> by_service_;  // If there is one, it replaces `channels_`.
  std::vector<Service> port_services_;
  std::vector<std::uint8_t> is_blocked_;  // indexed by port
  Slots<Pending> pending_;
  std::vector<Arrival> arrivals_;
  double unloaded_latency_;  // the latency of a burst that has to close another row
  double ps_per_byte_;       // the time of a byte on one channel
  Backlog backlog_;
  TimedEvent wakeup_{[this] { catch_up(); }};
  TimedQueue<std::size_t> unblocked_{[this](std::size_t port) {
    is_blocked_[port] = 0;
    retry(port);
  }};
};

}  // namespace millrace
