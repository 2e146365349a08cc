#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "models/kit/tlm/payload.hpp"

namespace millrace::test {

// Sits between two sockets and notes each breach of the base protocol. It shares no code with
// the ports that it watches.
class ProtocolChecker : public sc_core::sc_module,
                        private tlm::tlm_fw_transport_if<>,
                        private tlm::tlm_bw_transport_if<> {
 public:
  explicit ProtocolChecker(const sc_core::sc_module_name& name);

  // Includes the transactions that are still open.
  std::vector<std::string> violations() const;
  std::uint64_t transactions() const { return transactions_; }

  TargetSocket upstream{"upstream"};
  InitiatorSocket downstream{"downstream"};

 private:
  struct Transaction {
    tlm::tlm_phase phase;
    sc_core::sc_time time;
    tlm::tlm_command command;
    unsigned length;
    const unsigned char* data;
  };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(Payload& payload) override { return downstream->transport_dbg(payload); }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}

  tlm::tlm_sync_enum relay(bool forward, Payload& payload, tlm::tlm_phase& phase,
                           sc_core::sc_time& delay);
  void observe(bool forward, const Payload& payload, const tlm::tlm_phase& phase,
               const sc_core::sc_time& delay);
  void begin(const Payload& payload, const sc_core::sc_time& time);
  void advance(Transaction& transaction, const Payload& payload, const tlm::tlm_phase& phase,
               const sc_core::sc_time& time);
  void require(bool holds, const char* rule);

  std::unordered_map<const Payload*, Transaction> open_;
  const Payload* open_request_ = nullptr;
  const Payload* open_response_ = nullptr;
  sc_core::sc_time request_slot_free_;
  sc_core::sc_time response_slot_free_;
  std::uint64_t transactions_ = 0;
  std::vector<std::string> violations_;
};

}  // namespace millrace::test
