#pragma once

#include <memory>

#include "models/kit/base/storage.hpp"
#include "models/kit/stats/counters.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/target_port.hpp"

namespace millrace {

// The base of all memories: ports with bounded queues, error responses, contents and statistics. A
// derived class decides when each request is done. Addresses start at zero.
class Memory : public sc_core::sc_module {
 public:
  std::size_t port_count() const { return ports_.size(); }
  TargetSocket& socket(std::size_t port) { return ports_.at(port)->target.socket; }

  // Payloads that carry data read and write these contents, in the order of their acceptance.
  SparseStorage& contents() { return contents_; }

  const Traffic& traffic() const { return traffic_; }
  // The requested bytes that crossed the data path, which excludes forwarded and merged ones.
  virtual Bytes data_path_bytes() const { return traffic_.bytes(); }
  virtual double peak_gb_s() const = 0;
  // The counters that are specific to this kind of memory, for a run that ended at `end`.
  virtual Counters counters(Time /*end*/) const { return {}; }
  // The same counters for each channel, if the memory has channels.
  virtual std::vector<Counters> channel_counters(Time /*end*/) const { return {}; }

 protected:
  struct Request {
    Payload* payload;
    std::size_t port;
    Time offered;
    LatencyBreakdown* breakdown = breakdown_of(*payload);  // null if the sender records none

    Address address() const { return address_of(*payload); }
    Bytes length() const { return length_of(*payload); }
    bool is_write() const { return payload->is_write(); }
  };

  // A port holds at most `depth` requests, from acceptance until their responses are taken.
  Memory(const sc_core::sc_module_name& name, Bytes capacity, std::size_t ports, std::size_t depth);

  // Accepts a request, or returns false and calls retry() once there is room.
  virtual bool accept(const Request& request) = 0;
  // The cause to which a wait for room in a port is charged.
  virtual Cause full_port_cause() const = 0;
  // Returns false if a write with disabled bytes would cost more than a whole one. Such a write is
  // then refused.
  virtual bool masks_writes() const { return true; }
  // This runs before contents() are read or written, so that a cache can bring them up to date.
  virtual void prepare_contents(AddressRange /*range*/, bool /*is_write*/) {}
  virtual unsigned debug(Payload& payload);
  void retry(std::size_t port) { ports_[port]->target.retry(); }
  // Responds at `when`, the end of the last data beat, which must not be in the past.
  void complete(const Request& request, Time when) { completions_.push(when, request); }

 private:
  struct Port {
    Port(Memory& memory, std::size_t index);

    TargetPort target;
    std::size_t held = 0;
  };

  bool offer(const Request& request);
  bool holds(const Payload& payload) const;
  bool answer_at_once(Port& port, Payload& payload);
  void copy(const Payload& payload, Address address, std::size_t first, std::size_t count);
  void move_data(const Payload& payload);
  void respond(const Request& request);

  Bytes capacity_;
  std::size_t depth_;
  std::vector<std::unique_ptr<Port>> ports_;
  SparseStorage contents_;
  Traffic traffic_;
  TimedQueue<Request> completions_{[this](const Request& request) { respond(request); }};
};

}  // namespace millrace
