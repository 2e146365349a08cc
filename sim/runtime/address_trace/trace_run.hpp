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
  // A tenant's trace has only so much `room`.
  TracePlacer(const DramParams& dram, const AddressTrace& trace, std::optional<Bytes> room = {});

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

// Has a core issue a trace's requests. The config may be that of a tenant, whose share of DRAM the
// addresses then count from.
class TraceFeeder {
 public:
  // `core` is one of the Soc's.
  TraceFeeder(Soc& soc, std::size_t core, const Config& config, AddressTrace& trace,
              Owner* owner = nullptr);

  const TracePlacer& placer() const { return placer_; }
  bool has_failed() const { return failure_ != nullptr; }
  // When the last request was answered. It throws what went wrong, if that has not happened.
  Time end() const;
  const TimeByCause& waits() const { return waits_; }

 private:
  std::optional<Access> next_access();

  const Soc& soc_;
  std::size_t core_;
  AddressTrace& trace_;
  AddressRange dram_;
  TracePlacer placer_;
  // An exception that left a process would lose its type.
  std::exception_ptr failure_;
  std::optional<Time> end_;
  TimeByCause waits_;
};

// A machine in which one core issues a trace's requests.
class TraceSimulation : public Runnable {
 public:
  TraceSimulation(const Config& config, AddressTrace& trace, const Binder& bind = bind_directly);

  Soc& soc() override { return soc_; }
  double progress() const override { return trace_.progress(); }
  bool has_failed() const override { return feeder_.has_failed(); }
  Result take_result() override;

 private:
  const Config& config_;
  AddressTrace& trace_;
  Topology topology_;
  Soc soc_;
  TraceFeeder feeder_;
};

}  // namespace millrace
