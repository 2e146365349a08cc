#include "models/kit/tlm/request_adapter.hpp"

#include <utility>

#include "models/kit/event/timed_event.hpp"

namespace millrace {

// A Caller lives on the calling thread's stack, so a kill or a reset runs its destructor.
struct RequestAdapter::Caller {
  ~Caller() {
    if (request != nullptr) adapter.abandon(*request);
  }

  RequestAdapter& adapter;
  Request* request;  // null once the request is answered
  sc_core::sc_event answered;
};

RequestAdapter::RequestAdapter(BackwardPath& initiator, Opener open)
    : initiator_(initiator), open_(std::move(open)) {}

void RequestAdapter::call(Payload& payload, const Payload* in_slot) {
  Caller caller{*this, &add(payload, now()), {}};
  caller.request->caller = &caller;
  caller.request->copy.own_arrays();
  if (in_slot == nullptr) open_next();
  sc_core::wait(caller.answered);
}

bool RequestAdapter::begin_request(Payload& payload, Time when, const Payload* in_slot) {
  if (copied_request_is_open_ || (in_slot != nullptr && !requests_.contains(in_slot))) return false;
  copied_request_is_open_ = true;
  add(payload, when).holds_original = payload.has_mm();
  if (payload.has_mm()) payload.acquire();
  if (in_slot == nullptr) open_next();
  return true;
}

RequestAdapter::Request& RequestAdapter::add(Payload& original, Time arrival) {
  tlm::tlm_mm_interface& manager = *this;
  auto owned = std::make_unique<Request>(original, manager, arrival);
  Request& request = *owned;
  requests_.emplace(&request.copy, std::move(owned));
  waiting_.push_back(&request);
  return request;
}

void RequestAdapter::open_next() {
  if (waiting_.empty()) return;
  Request& request = *waiting_.front();
  waiting_.pop_front();
  open_(request.copy, request.arrival);
}

void RequestAdapter::abandon(Request& request) {
  request.copy.detach();
  request.original = nullptr;
  request.caller = nullptr;
  if (std::erase(waiting_, &request) != 0) requests_.erase(&request.copy);
}

tlm::tlm_sync_enum RequestAdapter::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                   sc_core::sc_time& delay) {
  // A waiting request gets the free slot first, or the initiator could keep the slot for ever.
  if (phase == tlm::END_REQ) open_next();
  const auto found = requests_.find(&payload);
  if (found == requests_.end()) return initiator_.nb_transport_bw(payload, phase, delay);

  Request& request = *found->second;
  if (phase == tlm::BEGIN_RESP && request.original != nullptr) {
    request.copy.answer(*request.original);
  }
  if (request.original != nullptr && request.caller == nullptr) {
    if (phase == tlm::END_REQ) copied_request_is_open_ = false;
    return initiator_.nb_transport_bw(*request.original, phase, delay);
  }
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  if (Caller* caller = std::exchange(request.caller, nullptr)) {
    request.original = nullptr;
    caller->request = nullptr;
    caller->answered.notify();
  }
  return tlm::TLM_COMPLETED;
}

void RequestAdapter::free(Payload* payload) {
  const auto node = requests_.extract(payload);
  if (node.mapped()->holds_original) node.mapped()->original->release();
}

}  // namespace millrace
