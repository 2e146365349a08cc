#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <deque>

#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

using namespace tlm;
using sc_core::SC_NS;
using sc_core::sc_time;

// Both ends of a checker, played by hand.
class Puppets : public sc_core::sc_module {
 public:
  explicit Puppets(const sc_core::sc_module_name& name) : sc_module(name), a(make()), b(make()) {
    initiator_.register_nb_transport_bw(this, &Puppets::answer);
    target_.register_nb_transport_fw(this, &Puppets::answer);
    initiator_.bind(checker.upstream);
    checker.downstream.bind(target_);
  }

  void forward(Payload& payload, tlm_phase phase, double delay_ns = 0) {
    sc_time delay(delay_ns, SC_NS);
    initiator_->nb_transport_fw(payload, phase, delay);
  }
  void backward(Payload& payload, tlm_phase phase, double delay_ns = 0) {
    sc_time delay(delay_ns, SC_NS);
    target_->nb_transport_bw(payload, phase, delay);
  }
  void begin_response(Payload& payload, double delay_ns = 0) {
    payload.set_response_status(TLM_OK_RESPONSE);
    backward(payload, BEGIN_RESP, delay_ns);
  }
  void finish(Payload& payload) {
    begin_response(payload);
    forward(payload, END_RESP);
  }
  void transact(Payload& payload) {
    forward(payload, BEGIN_REQ);
    finish(payload);
  }

  // The other end's answer to the next call.
  std::function<tlm_sync_enum(Payload&, tlm_phase&)> reply;
  ProtocolChecker checker{"checker"};
  PacketPool pool;
  Payload& a;
  Payload& b;

 private:
  Payload& make() {
    Packet& packet = pool.make(false, Address{}, 64_B, 0);
    packet.acquire();
    return packet;
  }
  tlm_sync_enum answer(Payload& payload, tlm_phase& phase, sc_time& /*delay*/) {
    return reply ? std::exchange(reply, {})(payload, phase) : TLM_ACCEPTED;
  }

  tlm_utils::simple_initiator_socket<Puppets> initiator_{"initiator"};
  tlm_utils::passthrough_target_socket<Puppets> target_{"target"};
};

tlm_sync_enum complete_early(Payload& payload, tlm_phase& /*phase*/) {
  payload.set_response_status(TLM_OK_RESPONSE);
  return TLM_COMPLETED;
}

struct Script {
  std::string broken_rule;
  std::function<void(Puppets&)> play;
};

// Each breaks its rule and no other.
void play(const std::vector<Script>& scripts) {
  std::deque<Puppets> rigs;
  while (rigs.size() < scripts.size()) rigs.emplace_back(fresh_name());
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  for (std::size_t i = 0; i < scripts.size(); ++i) {
    INFO("script " << i);
    scripts[i].play(rigs[i]);
    std::string found;
    for (const std::string& violation : rigs[i].checker.violations()) found += violation;
    CHECK(found == scripts[i].broken_rule);
  }
}

Script spoil(std::string rule, std::function<void(Payload&)> change) {
  return {std::move(rule), [change = std::move(change)](Puppets& p) {
            change(p.a);
            p.transact(p.a);
          }};
}

TEST_CASE("checker: catches each broken rule about payloads") {
  play({
      spoil("", [](Payload&) {}),
      spoil("the payload has no memory manager", [](Payload& p) { p.set_mm(nullptr); }),
      spoil("the payload is not acquired", [](Payload& p) { p.release(); }),
      spoil("the data pointer is null", [](Payload& p) { p.set_data_ptr(nullptr); }),
      spoil("the length is zero", [](Payload& p) { p.set_data_length(0); }),
      spoil("the streaming width is zero", [](Payload& p) { p.set_streaming_width(0); }),
      spoil("the DMI hint is set in a request", [](Payload& p) { p.set_dmi_allowed(true); }),
      spoil("the status is set in a request",
            [](Payload& p) { p.set_response_status(TLM_OK_RESPONSE); }),
      {"the status is not set in a response",
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ);
         p.backward(p.a, BEGIN_RESP);
         p.forward(p.a, END_RESP);
       }},
      {"the command, length or data pointer changed in flight",
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ);
         p.begin_response(p.a);
         p.a.set_data_length(32);
         p.forward(p.a, END_RESP);
       }},
  });
}

TEST_CASE("checker: catches each broken rule about phases") {
  play({
      {"a transaction never ended", [](Puppets& p) { p.forward(p.a, BEGIN_REQ); }},
      {"a phase is out of order", [](Puppets& p) { p.backward(p.a, END_REQ); }},
      {"a phase is out of order",
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ);
         p.backward(p.a, END_REQ);
         p.forward(p.a, END_RESP);
       }},
      {"a phase travelled the wrong way",
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ);
         p.forward(p.a, END_REQ);
         p.finish(p.a);
       }},
      {"time went backwards",
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ, 5);
         p.finish(p.a);
       }},
      {"TLM_ACCEPTED changed the phase or the delay",
       [](Puppets& p) {
         p.reply = [](Payload&, tlm_phase& phase) {
           phase = END_REQ;
           return TLM_ACCEPTED;
         };
         p.transact(p.a);
       }},
  });
}

TEST_CASE("checker: catches each misuse of the request and response slots") {
  const std::string early_request = "a request began before the last one ended";
  const std::string early_response = "a response began before the last one ended";
  const auto open_a_response = [](Puppets& p) {
    p.forward(p.a, BEGIN_REQ);
    p.begin_response(p.a);
  };
  play({
      {early_request,
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ);
         p.transact(p.b);
         p.finish(p.a);
       }},
      // END_REQ's annotated delay holds the slot.
      {early_request,
       [](Puppets& p) {
         p.forward(p.a, BEGIN_REQ);
         p.backward(p.a, END_REQ, 5);
         p.transact(p.b);
         p.begin_response(p.a, 5);
         p.forward(p.a, END_RESP, 5);
       }},
      // Completing another transaction's END_RESP does not free the request slot.
      {early_request,
       [&](Puppets& p) {
         open_a_response(p);
         p.forward(p.b, BEGIN_REQ);
         p.reply = complete_early;
         p.forward(p.a, END_RESP);
         p.a.set_response_status(TLM_INCOMPLETE_RESPONSE);
         p.transact(p.a);
         p.finish(p.b);
       }},
      {early_response,
       [&](Puppets& p) {
         open_a_response(p);
         p.transact(p.b);
         p.forward(p.a, END_RESP);
       }},
      {early_response,
       [&](Puppets& p) {
         open_a_response(p);
         p.reply = complete_early;
         p.forward(p.b, BEGIN_REQ);
         p.forward(p.a, END_RESP);
       }},
      {early_response,
       [&](Puppets& p) {
         open_a_response(p);
         p.forward(p.a, END_RESP, 5);
         p.transact(p.b);
       }},
  });
}

}  // namespace
}  // namespace millrace::test
