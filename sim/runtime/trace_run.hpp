#pragma once

#include <exception>

#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/runtime/run.hpp"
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
  // As that, for the first DRAM cycle that is not too early.
  Cycles due_cycle(Cycles stamp, Time next_in_line);

  // The trace's own, with the clock and the request size that it runs with.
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

// Throws an InputError unless this machine can run the trace with these options.
void check_trace_run(const Config& config, const AddressTrace& trace, const RunOptions& options);

// Offers a trace straight to the DRAM controller. It needs no kernel.
Result replay_at_dram(const Config& config, AddressTrace& trace, const RunOptions& options);

// A machine in which one core issues a trace's requests. Construct it before the kernel starts.
class TraceSimulation {
 public:
  TraceSimulation(const Config& config, AddressTrace& trace, const Binder& bind = bind_directly);

  Soc& soc() { return soc_; }
  double progress() const { return trace_.progress(); }
  bool has_failed() const { return failure_ != nullptr; }
  // Once the kernel has run dry.
  Result take_result();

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
