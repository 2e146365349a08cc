#include "tests/support/protocol_checker.hpp"

namespace millrace::test {

using sc_core::sc_time;

ProtocolChecker::ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
  upstream.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  downstream.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

std::vector<std::string> ProtocolChecker::violations() const {
  std::vector<std::string> all = violations_;
  if (!open_.empty()) all.emplace_back("a transaction never ended");
  return all;
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_time& delay) {
  return relay(true, payload, phase, delay);
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_time& delay) {
  return relay(false, payload, phase, delay);
}

void ProtocolChecker::b_transport(Payload& payload, sc_time& delay) {
  downstream->b_transport(payload, delay);
}

tlm::tlm_sync_enum ProtocolChecker::relay(bool forward, Payload& payload, tlm::tlm_phase& phase,
                                          sc_time& delay) {
  const tlm::tlm_phase sent = phase;
  const sc_time sent_delay = delay;
  observe(forward, payload, phase, delay);
  const tlm::tlm_sync_enum status = forward ? downstream->nb_transport_fw(payload, phase, delay)
                                            : upstream->nb_transport_bw(payload, phase, delay);
  if (status == tlm::TLM_ACCEPTED) {
    require(phase == sent && delay == sent_delay, "TLM_ACCEPTED changed the phase or the delay");
  } else if (status == tlm::TLM_UPDATED) {
    observe(!forward, payload, phase, delay);
  } else if (sent != tlm::END_RESP) {
    // Early completion stands for the phases that it skips, and obeys their rules.
    if (sent != tlm::BEGIN_RESP) observe(false, payload, tlm::BEGIN_RESP, delay);
    observe(true, payload, tlm::END_RESP, delay);
  }
  return status;
}

void ProtocolChecker::observe(bool forward, const Payload& payload, const tlm::tlm_phase& phase,
                              const sc_time& delay) {
  const sc_time time = sc_core::sc_time_stamp() + delay;
  require(forward == (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP),
          "a phase travelled the wrong way");
  const auto found = open_.find(&payload);
  if (found != open_.end()) {
    advance(found->second, payload, phase, time);
    if (phase == tlm::END_RESP) open_.erase(found);
  } else if (phase == tlm::BEGIN_REQ) {
    begin(payload, time);
  } else {
    require(false, "a phase is out of order");
  }
}

void ProtocolChecker::begin(const Payload& payload, const sc_time& time) {
  require(open_request_ == nullptr && time >= request_slot_free_,
          "a request began before the last one ended");
  require(payload.has_mm(), "the payload has no memory manager");
  require(!payload.has_mm() || payload.get_ref_count() > 0, "the payload is not acquired");
  require(payload.get_data_ptr() != nullptr, "the data pointer is null");
  require(payload.get_data_length() > 0, "the length is zero");
  require(payload.get_streaming_width() > 0, "the streaming width is zero");
  require(!payload.is_dmi_allowed(), "the DMI hint is set in a request");
  require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
          "the status is set in a request");
  open_request_ = &payload;
  open_[&payload] = {tlm::BEGIN_REQ, time, payload.get_command(), payload.get_data_length(),
                     payload.get_data_ptr()};
  ++transactions_;
}

void ProtocolChecker::advance(Transaction& transaction, const Payload& payload,
                              const tlm::tlm_phase& phase, const sc_time& time) {
  const bool skips_end_req = transaction.phase == tlm::BEGIN_REQ && phase == tlm::BEGIN_RESP;
  require(phase == transaction.phase + 1 || skips_end_req, "a phase is out of order");
  require(time >= transaction.time, "time went backwards");
  require(payload.get_command() == transaction.command &&
              payload.get_data_length() == transaction.length &&
              payload.get_data_ptr() == transaction.data,
          "the command, length or data pointer changed in flight");
  transaction.phase = phase;
  transaction.time = time;

  if (open_request_ == &payload) {
    open_request_ = nullptr;
    request_slot_free_ = time;
  }
  if (phase == tlm::BEGIN_RESP) {
    require(open_response_ == nullptr && time >= response_slot_free_,
            "a response began before the last one ended");
    require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE,
            "the status is not set in a response");
    open_response_ = &payload;
  } else if (phase == tlm::END_RESP && open_response_ == &payload) {
    open_response_ = nullptr;
    response_slot_free_ = time;
  }
}

void ProtocolChecker::require(bool holds, const char* rule) {
  if (!holds) violations_.emplace_back(rule);
}

}  // namespace millrace::test
