#pragma once

#include <memory>

#include "models/kit/tlm/memory.hpp"
#include "models/sram/bank_array.hpp"
#include "models/sram/sram_causes.hpp"
#include "models/sram/sram_params.hpp"

namespace millrace {

// A banked scratchpad. On free banks a request takes one cycle for each word of its fullest bank,
// plus the latency. Requests are served as they arrive; ports take turns to win a tie.
class Sram : public Memory {
 public:
  // The causes to which an SRAM charges its time.
  struct Causes {
    Cause bandwidth, bank_conflicts, latency, full_port;
  };
  static constexpr Causes as_l1{cause::l1_bandwidth, cause::l1_bank_conflicts, cause::l1_latency,
                                cause::l1_latency};
  static constexpr Causes as_l2{cause::l2_bandwidth, cause::l2_bank_conflicts, cause::l2_latency,
                                cause::l2_in_flight};

  Sram(const sc_core::sc_module_name& name, const SramParams& params, std::size_t ports,
       Causes causes = as_l2);

  double peak_gb_s() const override { return params_.peak_gb_s(); }
  static const CounterTable<Sram>& counter_table();
  Counters counters(Time /*end*/) const override { return read_counters(*this); }

 protected:
  // Makes a memory with its own `capacity` of addresses, which shares the banks of `other`.
  Sram(const sc_core::sc_module_name& name, const Sram& other, Bytes capacity, std::size_t ports);

  // It is called at a clock edge, in the order of arbitration.
  virtual void serve(const Request& request);
  // Books the banks for `rows`, and responds `detour` later than the latency alone would.
  void respond_from_banks(const Request& request, const StridedRange& rows, Cycles detour);
  const Clock& clock() const { return params_.clock; }
  BankArray& banks() { return *banks_; }

 private:
  bool accept(const Request& request) override;
  void enlist(const Request& request);
  void serve_contenders();
  Cause full_port_cause() const override { return causes_.full_port; }
  void record(LatencyBreakdown& breakdown, Cycles first, Cycles last, Cycles end, Cycles wait,
              std::uint64_t words) const;

  SramParams params_;
  Cycles latency_;
  std::shared_ptr<BankArray> banks_;
  Causes causes_;
  double period_ = params_.clock.period_ps();
  // These two are noted at each request that finds its banks free.
  Cycles backlog_since_;
  std::uint64_t words_before_backlog_ = 0;
  std::size_t favoured_port_ = 0;
  std::vector<Request> contenders_;
  TimedQueue<Request> arrivals_{[this](const Request& request) { enlist(request); },
                                [this] { serve_contenders(); }};
};

}  // namespace millrace
