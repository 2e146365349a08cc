#pragma once

#include "models/kit/base/fifo.hpp"
#include "models/kit/event/timed_queue.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

// The initiator's side of the approximately-timed base protocol.
class InitiatorPort : public sc_core::sc_module {
 public:
  // Both handlers may be called from inside a transport call or send().
  struct Handlers {
    // Returns false to leave the response open until retry().
    std::function<bool(Payload&)> on_response;
    // This optional handler runs when the target has accepted a request.
    std::function<void()> on_accepted;
  };

  InitiatorPort(const sc_core::sc_module_name& name, Handlers handlers);
  ~InitiatorPort() override;

  // Requests go out in order, as the target accepts them. The sender must limit their number.
  void send(Payload& request);
  // Offers a refused response again.
  void retry();

  InitiatorSocket socket{"socket"};

 private:
  class Endpoint;
  enum class Step { end_request, open_response, completed_response, resume };
  struct Event {
    Step step;
    Payload* payload;
  };

  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void handle(const Event& event);
  void send_waiting();
  void end_request(const Payload& request);
  void offer_responses();

  Endpoint& endpoint_;
  Handlers handlers_;
  Fifo<Payload*> requests_;
  Payload* open_request_ = nullptr;
  Fifo<Event> responses_;
  bool in_transport_ = false;
  TimedQueue<Event> events_{[this](const Event& event) { handle(event); }};
};

}  // namespace millrace
