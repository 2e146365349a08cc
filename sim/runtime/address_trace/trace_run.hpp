#pragma once

#include <exception>

#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/runtime/kernel.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {

// Finds the bytes of DRAM that a line names and the time at which it is due, and refuses a line
// that this DRAM cannot serve.
class TracePlacer {
 public:
  TracePlacer(const DramParams& dram, const AddressTrace& trace);

  // A line without a length names the block of `request_size` that holds its address.
  AddressRange place(const AddressLine& line) const;
  // The time of a line's stamp. Call it for each line in turn, with the time from which the
  // request is next in line: a relative stamp counts from when the request before was offered.
  Time due(Cycles stamp, Time next_in_line);
  // Does the same, and returns the first DRAM cycle that is not too early.
  Cycles due_cycle(Cycles stamp, Time next_in_line);

  // The trace's own information, with the clock and the request size that it runs with.
  WorkloadInfo info() const;

 private:
  void check_stamp(Cycles stamp) const;

  const DramParams& dram_;
  const AddressTrace& trace_;
  Bytes request_size_, capacity_;
  Clock dram_clock_, clock_;
  Cycles last_cycle_;
  bool stamps_are_dram_cycles_;
  // Relative stamps add up in their own cycles, so that rounding does not.
  Time origin_;
  Cycles since_origin_;
};

// Offers a trace straight to the DRAM controller, or has the core that it names issue it.
Result run_address_trace(const Config& config, AddressTrace& trace, const RunOptions& options);

// A machine in which one core issues a trace's requests.
class TraceSimulation : public Runnable {
 public:
  TraceSimulation(const Config& config, AddressTrace& trace, const Binder& bind = bind_directly);

  Soc& soc() override { return soc_; }
  double progress() const override { return trace_.progress(); }
  bool has_failed() const override { return failure_ != nullptr; }
  Result take_result() override;

 private:
  std::optional<Access> next_access();

  const Config& config_;
  AddressTrace& trace_;
  TracePlacer placer_;
  Topology topology_;
  Address dram_base_;
  // An exception that left a process would lose its type.
  std::exception_ptr failure_;
  std::optional<Time> end_;
  TimeByCause waits_;
  Soc soc_;
};

}  // namespace millrace
