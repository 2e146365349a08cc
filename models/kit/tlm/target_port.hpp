#pragma once

#include "models/kit/base/fifo.hpp"
#include "models/kit/event/timed_queue.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace {

class RequestAdapter;

// The target's side of the approximately-timed base protocol. A blocking call becomes one more
// request: the caller's thread waits for the response, and the target cannot tell the difference.
class TargetPort : public sc_core::sc_module {
 public:
  // The handlers may be called from inside a transport call or respond().
  struct Handlers {
    // Returns false to leave the request open until retry(): this is the back-pressure.
    // `offered` is when the request first arrived.
    std::function<bool(Payload&, Time offered)> on_request;
    // This optional handler runs when the initiator has taken a response.
    std::function<void()> on_delivered;
    // This optional handler reads or writes in no time, and returns the number of bytes.
    std::function<unsigned(Payload&)> on_debug;
  };

  TargetPort(const sc_core::sc_module_name& name, Handlers handlers);
  ~TargetPort() override;

  // Responses go out in the order of these calls, as the initiator takes them.
  void respond(Payload& response);
  // Offers a refused request again, once the caller has returned. Does nothing if there is none.
  void retry();

  TargetSocket socket{"socket"};

 private:
  class Endpoint;
  enum class Step { offer_request, end_response, resume };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void end_of_elaboration() override { backward_ = socket.operator->(); }

  RequestAdapter& adapter();
  tlm::tlm_sync_enum adapt_request(Payload& payload, Time when);
  void open(Payload& request, Time offered);
  void handle(Step step);
  bool offer_request();
  void send_waiting();
  void end_response();

  Endpoint& endpoint_;
  Handlers handlers_;
  tlm::tlm_bw_nonblocking_transport_if<>* backward_ = nullptr;  // the initiator, or the adapter
  RequestAdapter* adapter_ = nullptr;
  Payload* open_request_ = nullptr;
  Time offered_;
  bool refused_ = false;
  Fifo<Payload*> responses_;
  Payload* open_response_ = nullptr;
  bool in_transport_ = false;
  TimedQueue<Step> events_{[this](Step step) { handle(step); }};
};

}  // namespace millrace
