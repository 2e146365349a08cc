#include "sim/runtime/address_trace/trace_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/dram/dram_replay.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"
#include "sim/result/audit.hpp"
#include "sim/runtime/address_trace/trace_capacity.hpp"
#include "sim/runtime/energy.hpp"
#include "sim/runtime/kernel.hpp"
#include "sim/soc/collect.hpp"
#include "sim/soc/recorder.hpp"

namespace millrace {
namespace {

constexpr Time latest_stamp = Time{picoseconds_per_second} * 86'400 * 99;

// An address trace leaves nothing to map, so its bound is that of the bytes that reach DRAM.
LowerBound bound_of_requests(const Result& result) {
  LowerBound bound;
  for (const MemoryResult& memory : result.memories) {
    if (memory.kind == MemoryKind::dram)
      bound.raise_to(memory.data_path_bytes.real() / memory.peak_gb_s, Peak::dram);
  }
  return bound;
}

// Shows the recorder each time that it wants to see before a request with this stamp enters.
void record_until(Recorder& recorder, DramReplay& replay, const std::optional<Cycles>& stamp) {
  const Time next =
      std::max(replay.time(), replay.system().params().tck * stamp.value_or(Cycles{}).count());
  while (recorder.due() <= next) {
    replay.catch_up(recorder.due());
    recorder.reach(recorder.due());
  }
}

void check_trace_run(const Config& config, const AddressTrace& trace, const RunOptions& options) {
  if (!config.dram) throw InputError(config.name, "an address trace needs a 'dram' block");
  if (options.verify) throw InputError("--verify", "an address trace has no data to verify");
  if (trace.core() >= config.cores.size()) {
    throw InputError(fmt::format("--param at=core:{}", *trace.core()),
                     fmt::format("the cores are 0 to {}", config.cores.size() - 1));
  }
}

AddressRange dram_range_of(const Config& config) {
  const MemoryMap memories(config);
  return memories[*memories.dram()].range();
}

// This needs no kernel.
Result replay_at_dram(const Config& config, AddressTrace& trace, const RunOptions& options) {
  constexpr std::uint64_t requests_between_reports = 1U << 18U;
  TracePlacer placer(*config.dram, trace);
  DramReplay replay(*config.dram);
  replay.system().log_commands(options.dram_log);
  if (options.recorder != nullptr) {
    options.recorder->watch(
        {{"dram", std::nullopt, config.dram->peak_gb_s(), {&replay.traffic()}}});
  }
  for (std::uint64_t count = 1; const auto line = trace.next_request(); ++count) {
    const AddressRange range = placer.place(*line);
    std::optional<Cycles> stamp;
    if (line->stamp) stamp = placer.due_cycle(*line->stamp, replay.time());
    if (options.recorder != nullptr) record_until(*options.recorder, replay, stamp);
    replay.offer(range, line->is_write, stamp);
    if (count % requests_between_reports == 0 && options.on_progress) {
      options.on_progress(trace.progress(), replay.time());
    }
  }
  const Time end = replay.finish();
  if (options.recorder != nullptr) options.recorder->finish(end);

  const DramSystem& dram = replay.system();
  const TrafficResult traffic = summarise(replay.traffic());
  Result result = empty_result(config, placer.info(), end);
  result.memories.push_back({"dram", MemoryKind::dram, 0, traffic, dram.total(end).wanted,
                             config.dram->peak_gb_s(), dram.counters(end),
                             dram.channel_counters(end)});
  result.requesters.push_back(
      {.name = "trace",
       .traffic = traffic,
       .time = {.stalled = replay.blocked(), .idle = end - replay.blocked()}});
  result.critical_path = {replay.waits(), end};
  result.energy = energy_of_traffic(config, result);
  result.lower_bound = bound_of_requests(result);
  audit(result);
  return result;
}

}  // namespace

TracePlacer::TracePlacer(const DramParams& dram, const AddressTrace& trace,
                         std::optional<Bytes> room)
    : dram_(dram),
      trace_(trace),
      request_size_(trace.params().request_size.value_or(dram.burst_size())),
      capacity_(room.value_or(dram.capacity())),
      dram_clock_(dram.clock()),
      clock_(trace.layout().stamp_unit == Time{} ? trace.params().clock.value_or(dram_clock_)
                                                 : Clock::from_period(1_ps)),
      last_cycle_(clock_.edge_from(latest_stamp)),
      stamps_are_dram_cycles_(clock_ == dram_clock_ && !trace.layout().is_relative) {}

void TracePlacer::check_stamp(Cycles stamp) const {
  if (stamp <= last_cycle_) return;
  trace_.fail(fmt::format("this request is too late; the last {} allowed is {}",
                          trace_.stamps_count_cycles() ? "cycle" : "picosecond",
                          last_cycle_.count()));
}

Time TracePlacer::due(Cycles stamp, Time next_in_line) {
  check_stamp(stamp);
  if (!trace_.layout().is_relative) return clock_.time_of(stamp);
  since_origin_ += stamp;
  check_stamp(clock_.edge_from(origin_) + since_origin_);
  const Time time = origin_ + clock_.time_of(since_origin_);
  if (next_in_line > dram_clock_.time_of(dram_clock_.edge_from(time))) {
    origin_ = next_in_line;
    since_origin_ = {};
  }
  return time;
}

Cycles TracePlacer::due_cycle(Cycles stamp, Time next_in_line) {
  if (stamps_are_dram_cycles_ && stamp <= last_cycle_) return stamp;
  return dram_clock_.edge_from(due(stamp, next_in_line));
}

WorkloadInfo TracePlacer::info() const {
  const TraceColumns& columns = trace_.layout().columns;
  const bool states_sizes =
      !trace_.layout().is_dramsys &&
      std::ranges::count(columns, TraceColumn::Kind::size, &TraceColumn::kind) != 0;
  WorkloadInfo about = trace_.info();
  about.params["clock"] = trace_.stamps_count_cycles() ? trace_clock_text(clock_) : "unused";
  about.params["request_size"] = states_sizes ? "unused" : to_text(request_size_);
  return about;
}

AddressRange TracePlacer::place(const AddressLine& line) const {
  const bool wraps = trace_.params().wraps;
  const Bytes length = line.length.value_or(request_size_);
  Bytes start{line.length ? line.address.value() : line.address.value() & ~(length.count() - 1)};
  if (wraps) start = Bytes{start.count() % capacity_.count()};
  if (start >= capacity_ || length > capacity_ - start) {
    trace_.fail(fmt::format(
        "{} B at address {:#x} reach beyond the DRAM of {}, which ends at {:#x}. {}",
        length.count(), line.address.value(), to_text(capacity_), capacity_.count() - 1,
        capacity_ == dram_.capacity() ? advice_for_beyond(dram_, trace_, line)
                                      : "That is the share of its tenant, whose 'dram' sets it"));
  }
  return {Address{} + start, length};
}

TraceFeeder::TraceFeeder(Soc& soc, std::size_t core, const Config& config, AddressTrace& trace,
                         Owner* owner)
    : soc_(soc),
      core_(core),
      trace_(trace),
      dram_(dram_range_of(config)),
      placer_(*config.dram, trace, dram_.size) {
  soc.core(core).submit({.next = [this] { return next_access(); },
                         .most_in_flight = trace.params().in_flight,
                         .counts_waiting = true,
                         .owner = owner},
                        [this](const Ending& ending) {
                          end_ = now();
                          waits_ = ending.waits;
                        });
}

std::optional<Access> TraceFeeder::next_access() {
  try {
    const std::optional<AddressLine> line = trace_.next_request();
    if (!line) return std::nullopt;
    const AddressRange range = placer_.place(*line);
    Access access{{dram_.begin + (range.begin - Address{}), range.size}, line->is_write};
    if (line->stamp) access.not_before = placer_.due(*line->stamp, now());
    return access;
  } catch (...) {
    failure_ = std::current_exception();
    return std::nullopt;
  }
}

Time TraceFeeder::end() const {
  if (failure_) std::rethrow_exception(failure_);
  if (end_) return *end_;
  throw SimulationError(fmt::format("core{}.accesses still waits for {} responses from dram", core_,
                                    soc_.core(core_).accesses().traffic().in_flight()));
}

TraceSimulation::TraceSimulation(const Config& config, AddressTrace& trace, const Binder& bind)
    : config_(config),
      trace_(trace),
      topology_(config),
      soc_(sc_core::sc_gen_unique_name("soc"), config, topology_, bind),
      feeder_(soc_, *trace.core(), config, trace) {}

Result TraceSimulation::take_result() {
  const Time end = feeder_.end();
  Result result = empty_result(config_, feeder_.placer().info(), soc_.settled(end));
  collect(soc_, read_tally(soc_, result.time), result);
  TimeByCause waits = feeder_.waits();
  waits.add(cause::dram_bandwidth, (result.time - end).real());
  result.critical_path = {waits, result.time};
  result.energy = energy_of_traffic(config_, result);
  result.lower_bound = bound_of_requests(result);
  audit(result);
  return result;
}

Result run_address_trace(const Config& config, AddressTrace& trace, const RunOptions& options) {
  check_trace_run(config, trace, options);
  if (!trace.core()) return replay_at_dram(config, trace, options);
  TraceSimulation simulation(config, trace);
  return run_to_end(simulation, options);
}

}  // namespace millrace
