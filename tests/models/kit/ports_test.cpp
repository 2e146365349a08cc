#include <tlm_utils/passthrough_target_socket.h>

#include "tests/support/fixed_memory.hpp"
#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// Responds on the return path after 7 ns, by early completion or with BEGIN_RESP.
class HastyTarget : public sc_core::sc_module {
 public:
  HastyTarget(const sc_core::sc_module_name& name, tlm::tlm_sync_enum reply)
      : sc_module(name), reply_(reply) {
    socket.register_nb_transport_fw(this, &HastyTarget::transport);
  }

  tlm_utils::passthrough_target_socket<HastyTarget> socket{"socket"};

 private:
  tlm::tlm_sync_enum transport(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    phase = tlm::BEGIN_RESP;
    delay += sc_core::sc_time(7, sc_core::SC_NS);
    return reply_;
  }

  tlm::tlm_sync_enum reply_;
};

TEST_CASE("ports: a full target holds the next request back") {
  Requester requester("requester");
  FixedMemory memory("memory", 10_ns, 1, 2);
  Wiring wiring;
  wiring.join(requester.socket(), memory.socket(0));
  for (int i = 0; i < 5; ++i) requester.read(0, 64_B);
  wiring.run();

  // Two at a time, 10 ns each.
  CHECK(requester.accepted_at(1) == 0_ns);
  CHECK(requester.accepted_at(2) == 10_ns);
  CHECK(requester.done_at(4) == 30_ns);
  // The third is offered at 0 and done at 20.
  CHECK(memory.traffic().reads.latency.max() == 20_ns);
}

TEST_CASE("ports: responses on the return path keep their annotated delay") {
  Requester first("first");
  Requester second("second");
  HastyTarget completing("completing", tlm::TLM_COMPLETED);
  HastyTarget updating("updating", tlm::TLM_UPDATED);
  Wiring wiring;
  wiring.join(first.socket(), completing.socket);
  wiring.join(second.socket(), updating.socket);
  for (int i = 0; i < 10'000; ++i) {
    first.read(0, 64_B);
    second.write(0, 64_B);
  }
  wiring.run();

  for (const Requester* requester : {&first, &second}) {
    CHECK(requester->all_done_at() == 7_ns * 10'000);
    CHECK(requester->packets_in_use() == 0);
  }
}

TEST_CASE("ports: every path through the protocol returns its payload to the pool") {
  Requester requester("requester");
  FixedMemory memory("memory", 1_ns, 1, 1);
  Wiring wiring(1);
  wiring.join(requester.socket(), memory.socket(0));
  for (int i = 0; i < 10'000; ++i) requester.write(0, 64_B);
  wiring.run();

  CHECK(memory.traffic().writes.completed() == 10'000);
  CHECK(requester.packets_in_use() == 0);
}

TEST_CASE("ports: a memory refuses an access past its end") {
  Requester requester("requester");
  FixedMemory memory("memory", 10_ns);
  Wiring wiring;
  wiring.join(requester.socket(), memory.socket(0));
  const auto inside = requester.read((1_GiB - 64_B).count(), 64_B);
  const auto across = requester.read((1_GiB - 63_B).count(), 64_B);
  wiring.run();

  CHECK(requester.status(inside) == tlm::TLM_OK_RESPONSE);
  CHECK(requester.status(across) == tlm::TLM_ADDRESS_ERROR_RESPONSE);
  CHECK(memory.traffic().reads.bytes == 64_B);
}

}  // namespace
}  // namespace millrace::test
