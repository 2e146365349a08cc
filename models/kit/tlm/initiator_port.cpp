#include "models/kit/tlm/initiator_port.hpp"

#include "models/kit/base/immortal.hpp"

namespace millrace {

// The interface that the target's socket points to. SystemC cannot unbind a socket, so this
// outlasts the port, and then drops the responses that were still on their way.
class InitiatorPort::Endpoint final : public tlm::tlm_bw_transport_if<> {
 public:
  explicit Endpoint(InitiatorPort& port) : port_(&port) {}

  void close() { port_ = nullptr; }

  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (port_ != nullptr) [[likely]]
      return port_->nb_transport_bw(payload, phase, delay);
    return phase == tlm::BEGIN_RESP ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

 private:
  InitiatorPort* port_;
};

InitiatorPort::InitiatorPort(const sc_core::sc_module_name& name, Handlers handlers)
    : sc_module(name), endpoint_(make_immortal<Endpoint>(*this)), handlers_(std::move(handlers)) {
  socket.bind(endpoint_);
}

InitiatorPort::~InitiatorPort() {
  endpoint_.close();
}

void InitiatorPort::send(Payload& request) {
  request.acquire();
  requests_.push(&request);
  if (!in_transport_) send_waiting();
}

void InitiatorPort::retry() {
  if (!responses_.empty()) events_.push(now(), {Step::resume, nullptr});
}

void InitiatorPort::send_waiting() {
  in_transport_ = true;
  while (open_request_ == nullptr && !requests_.empty()) {
    Payload& request = *(open_request_ = requests_.pop());
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = socket->nb_transport_fw(request, phase, delay);
    if (status == tlm::TLM_ACCEPTED) continue;

    const Step step = status == tlm::TLM_COMPLETED ? Step::completed_response
                      : phase == tlm::BEGIN_RESP   ? Step::open_response
                                                   : Step::end_request;
    if (step == Step::end_request && delay.value() == 0) {
      end_request(request);
    } else {
      events_.push(now() + Time{delay.value()}, {step, &request});
    }
  }
  in_transport_ = false;
}

inline tlm::tlm_sync_enum InitiatorPort::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                         sc_core::sc_time& delay) {
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  const Event event{phase == tlm::END_REQ ? Step::end_request : Step::open_response, &payload};
  if (delay.value() != 0 || in_transport_) {
    events_.push(now() + Time{delay.value()}, event);
    return tlm::TLM_ACCEPTED;
  }

  in_transport_ = true;
  end_request(payload);
  const bool is_response = event.step == Step::open_response;
  const bool taken = is_response && responses_.empty() && handlers_.on_response(payload);
  in_transport_ = false;
  // The next request is deferred, since a target does not expect a call from within its own.
  if (open_request_ == nullptr && !requests_.empty()) events_.push(now(), {Step::resume, nullptr});

  if (taken) {
    payload.release();
    return tlm::TLM_COMPLETED;
  }
  if (is_response) responses_.push(event);
  return tlm::TLM_ACCEPTED;
}

void InitiatorPort::handle(const Event& event) {
  if (event.step != Step::resume) end_request(*event.payload);
  if (event.step == Step::open_response || event.step == Step::completed_response) {
    responses_.push(event);
  }
  offer_responses();
  send_waiting();
}

void InitiatorPort::end_request(const Payload& request) {
  if (open_request_ != &request) return;
  open_request_ = nullptr;
  if (handlers_.on_accepted) handlers_.on_accepted();
}

void InitiatorPort::offer_responses() {
  in_transport_ = true;
  while (!responses_.empty() && handlers_.on_response(*responses_.front().payload)) {
    const Event response = responses_.pop();
    if (response.step == Step::open_response) {
      tlm::tlm_phase phase = tlm::END_RESP;
      sc_core::sc_time delay;
      socket->nb_transport_fw(*response.payload, phase, delay);
    }
    response.payload->release();
  }
  in_transport_ = false;
}

}  // namespace millrace
