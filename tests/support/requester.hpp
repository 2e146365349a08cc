#pragma once

#include <vector>

#include "models/kit/tlm/initiator_port.hpp"

namespace millrace::test {

// Sends the requests that a test lists, in order and none before its time, and notes each outcome.
class Requester : public sc_core::sc_module {
 public:
  explicit Requester(const sc_core::sc_module_name& name);

  // Each returns the request's number. Call them before the kernel starts.
  std::size_t read(std::uint64_t address, Bytes length, Time when = {});
  std::size_t write(std::uint64_t address, Bytes length, Time when = {});

  InitiatorSocket& socket() { return port_.socket; }
  // Time::max() if it never was.
  Time accepted_at(std::size_t request) const { return requests_.at(request).accepted; }
  Time done_at(std::size_t request) const { return requests_.at(request).done; }
  Time all_done_at() const;
  tlm::tlm_response_status status(std::size_t request) const {
    return requests_.at(request).status;
  }
  std::size_t packets_in_use() const { return pool_.in_use(); }

 private:
  struct Request {
    bool is_write;
    Address address;
    Bytes length;
    Time when;
    Time accepted = Time::max();
    Time done = Time::max();
    tlm::tlm_response_status status = tlm::TLM_INCOMPLETE_RESPONSE;
  };

  void start_of_simulation() override { wakeup_.fire_by(Time{}); }
  void send_next();

  std::vector<Request> requests_;
  std::size_t sent_ = 0;
  PacketPool pool_;
  InitiatorPort port_;
  TimedEvent wakeup_{[this] { send_next(); }};
};

}  // namespace millrace::test
