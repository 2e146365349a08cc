#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>

#include "models/kit/tlm/request_copy.hpp"

namespace millrace {

using BackwardPath = tlm::tlm_bw_nonblocking_transport_if<>;

// Converts the requests that a TargetPort cannot take directly into ordinary non-blocking ones:
// blocking calls, payloads without a memory manager, and a request that finds a blocking call in
// the port's slot. Each enters as a copy, in order of arrival. The port sends its backward calls
// here, but only from the first such request on, so other traffic pays nothing.
//
// An adapter must outlive its port, since callers and other modules may still hold its copies.
class RequestAdapter : public BackwardPath, private tlm::tlm_mm_interface {
 public:
  // Puts a request that first arrived at the given time into the port's free slot.
  using Opener = std::function<void(Payload&, Time)>;

  RequestAdapter(BackwardPath& initiator, Opener open);

  // Makes a blocking call, and waits for the response. `in_slot` is the port's open request, or
  // null. If the thread is killed or reset meanwhile, a request that has reached the slot runs to
  // its end and its response is dropped; any other request is dropped at once.
  void call(Payload& payload, const Payload* in_slot);
  // Returns false if the initiator's previous request has not ended.
  bool begin_request(Payload& payload, Time when, const Payload* in_slot);

 private:
  struct Caller;
  struct Request {
    Request(Payload& payload, tlm::tlm_mm_interface& manager, Time when)
        : copy(payload, manager), original(&payload), arrival(when) {}

    RequestCopy copy;
    Payload* original;  // null once a blocking call has ended
    Time arrival;
    Caller* caller = nullptr;  // null unless a blocking call waits for the response
    bool holds_original = false;
  };

  Request& add(Payload& original, Time arrival);
  void open_next();
  void abandon(Request& request);
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void free(Payload* payload) override;

  BackwardPath& initiator_;
  Opener open_;
  // The key is the request's copy.
  std::unordered_map<const Payload*, std::unique_ptr<Request>> requests_;
  std::deque<Request*> waiting_;
  bool copied_request_is_open_ = false;
};

}  // namespace millrace
