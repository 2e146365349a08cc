#include "models/kit/tlm/target_port.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "models/kit/base/immortal.hpp"
#include "models/kit/tlm/request_adapter.hpp"

namespace millrace {

// The interface that the initiator's socket points to. SystemC cannot unbind a socket, so this
// outlasts the port, and then answers as an address with nothing behind it.
class TargetPort::Endpoint final : public tlm::tlm_fw_transport_if<> {
 public:
  explicit Endpoint(TargetPort& port) : port_(&port) {}

  void close() { port_ = nullptr; }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (port_ != nullptr) [[likely]]
      return port_->nb_transport_fw(payload, phase, delay);
    if (phase == tlm::BEGIN_REQ) payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return tlm::TLM_COMPLETED;
  }
  void b_transport(Payload& payload, sc_core::sc_time& delay) override {
    if (delay.value() != 0) sc_core::wait(delay);
    delay = sc_core::SC_ZERO_TIME;
    if (port_ == nullptr) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    port_->adapter().call(payload, port_->open_request_);
  }
  bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Payload& payload) override {
    return port_ != nullptr && port_->handlers_.on_debug ? port_->handlers_.on_debug(payload) : 0;
  }

 private:
  TargetPort* port_;
};

TargetPort::TargetPort(const sc_core::sc_module_name& name, Handlers handlers)
    : sc_module(name), endpoint_(make_immortal<Endpoint>(*this)), handlers_(std::move(handlers)) {
  socket.bind(endpoint_);
}

TargetPort::~TargetPort() {
  endpoint_.close();
}

void TargetPort::respond(Payload& response) {
  responses_.push(&response);
  if (!in_transport_) send_waiting();
}

void TargetPort::retry() {
  if (std::exchange(refused_, false)) events_.push(now(), Step::offer_request);
}

inline tlm::tlm_sync_enum TargetPort::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                      sc_core::sc_time& delay) {
  const bool is_request = phase == tlm::BEGIN_REQ;
  if (!is_request && phase != tlm::END_RESP) return tlm::TLM_ACCEPTED;
  const Time when = now() + Time{delay.value()};
  if (is_request) {
    if (open_request_ != nullptr || !payload.has_mm()) return adapt_request(payload, when);
    open(payload, when);
  }

  tlm::tlm_sync_enum status = is_request ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
  if (delay.value() != 0 || in_transport_) {
    events_.push(when, is_request ? Step::offer_request : Step::end_response);
    return status;
  }

  in_transport_ = true;
  if (!is_request) {
    end_response();
  } else if (offer_request()) {
    phase = tlm::END_REQ;
    status = tlm::TLM_UPDATED;
  }
  in_transport_ = false;
  // The next response is deferred, since an initiator does not expect a call from within its own.
  if (open_response_ == nullptr && !responses_.empty()) events_.push(when, Step::resume);
  return status;
}

RequestAdapter& TargetPort::adapter() {
  if (adapter_ == nullptr) {
    adapter_ = &make_immortal<RequestAdapter>(*backward_, [this](Payload& request, Time offered) {
      open(request, offered);
      events_.push(std::max(now(), offered), Step::offer_request);
    });
    backward_ = adapter_;
  }
  return *adapter_;
}

tlm::tlm_sync_enum TargetPort::adapt_request(Payload& payload, Time when) {
  if (adapter().begin_request(payload, when, open_request_)) return tlm::TLM_ACCEPTED;
  throw std::logic_error(std::string(name()) + ": BEGIN_REQ while a request is open");
}

void TargetPort::open(Payload& request, Time offered) {
  request.acquire();
  open_request_ = &request;
  offered_ = offered;
}

void TargetPort::handle(Step step) {
  in_transport_ = true;
  if (step == Step::end_response) end_response();
  if (Payload* request = open_request_; step == Step::offer_request && offer_request()) {
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay;
    backward_->nb_transport_bw(*request, phase, delay);
  }
  send_waiting();
}

bool TargetPort::offer_request() {
  refused_ = !handlers_.on_request(*open_request_, offered_);
  if (!refused_) open_request_ = nullptr;
  return !refused_;
}

void TargetPort::send_waiting() {
  in_transport_ = true;
  while (open_response_ == nullptr && !responses_.empty()) {
    open_response_ = responses_.pop();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    if (backward_->nb_transport_bw(*open_response_, phase, delay) == tlm::TLM_ACCEPTED) break;
    if (delay.value() == 0) {
      end_response();
    } else {
      events_.push(now() + Time{delay.value()}, Step::end_response);
    }
  }
  in_transport_ = false;
}

void TargetPort::end_response() {
  std::exchange(open_response_, nullptr)->release();
  if (handlers_.on_delivered) handlers_.on_delivered();
}

}  // namespace millrace
