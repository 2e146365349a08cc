#include "sim/report/timeline.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/report/trace_events.hpp"
#include "sim/result/result_files.hpp"

namespace millrace {
namespace {

using Lanes = std::vector<TraceEvents::Lane>;

TraceEvents::Span span_of(const Slice& slice) {
  return {slice.start, slice.end};
}

double gb_s(Bytes bytes, Time time) {
  return std::round(gb_per_s(bytes, time) * 1e3) / 1e3;
}

std::string label_of(const Slice& slice, const Result& result) {
  const OperationResult& op = result.ops[slice.row];
  const std::string name = op.name.empty() ? fmt::format("{} #{}", op.op, slice.row + 1) : op.name;
  return slice.has_several_rows ? name + " and others" : name;
}

Lanes write_track(TraceEvents& events, std::size_t group, const std::string& name,
                  const std::vector<Slice>& slices, const Result& result) {
  std::vector<TraceEvents::Span> spans(slices.size());
  std::ranges::transform(slices, spans.begin(), span_of);
  Lanes lanes = events.add_track(group, name, spans);
  for (std::size_t i = 0; i < slices.size(); ++i) {
    const Slice& slice = slices[i];
    Json details{{"id", slice.row + 1}};
    if (slice.count != 1) details["joined"] = slice.count;
    if (slice.bytes != Bytes{}) details["bytes"] = slice.bytes.count();
    if (slice.macs != 0) details["macs"] = slice.macs;
    events.slice(lanes[i], spans[i], label_of(slice, result), slice.op, details);
  }
  return lanes;
}

SliceLog log_of_operations(const Result& result, const TimelineOptions& options) {
  SliceLog log(1, options.window, options.slices);
  for (std::size_t row = 0; row < result.ops.size(); ++row) {
    const OperationResult& op = result.ops[row];
    log.add(0, {op.start, op.end, row, op.op, op.bytes, op.macs});
  }
  return log;
}

// One command may release a unit's whole queue. Only the first command of the queue gets an arrow.
void write_flows(TraceEvents& events, const SliceLog& log, const std::vector<Lanes>& lanes) {
  for (std::size_t track = 0; track < lanes.size(); ++track) {
    const std::vector<Slice>& slices = log.track(track);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const std::optional<SliceLog::Place> cause = log.find(slices[i].cause);
      if (!cause || (i != 0 && slices[i - 1].cause == slices[i].cause)) continue;
      events.flow(lanes[cause->track][cause->index], span_of(log.track(cause->track)[cause->index]),
                  lanes[track][i], span_of(slices[i]));
    }
  }
}

void write_units(TraceEvents& events, const Config& config, const Result& result,
                 const Recording& recording) {
  std::vector<Lanes> lanes;
  std::size_t group = 0;
  for (std::size_t i = 0; i < recording.units.size(); ++i) {
    const Unit unit = recording.units[i];
    if (i == 0 || unit.core() != recording.units[i - 1].core()) {
      group = events.add_group(unit.core() ? fmt::format("Core {}", unit.index) : "Shared DMA");
    }
    lanes.push_back(
        write_track(events, group, unit.name(config), recording.commands.track(i), result));
  }
  write_flows(events, recording.commands, lanes);
}

// Writes a slice for each run of intervals in which the link had traffic.
void write_link(TraceEvents& events, std::size_t group, const Series& link,
                const std::vector<Time>& times) {
  const std::vector<Sample>& samples = link.samples;
  const auto is_active = [&](std::size_t i) {
    return i + 1 < samples.size() &&
           (samples[i].in_flight != 0 || samples[i + 1].in_flight != 0 ||
            samples[i].read + samples[i].written != samples[i + 1].read + samples[i + 1].written);
  };
  std::vector<TraceEvents::Span> spans;
  std::vector<Json> details;
  for (std::size_t first = 0, end = 0; first < samples.size(); first = ++end) {
    while (is_active(end)) ++end;
    if (end == first) continue;
    spans.push_back({times[first], times[end]});
    details.push_back({{"read_bytes", (samples[end].read - samples[first].read).count()},
                       {"write_bytes", (samples[end].written - samples[first].written).count()}});
  }
  const Lanes lanes = events.add_track(group, link.name, spans);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    events.slice(lanes[i], spans[i], "traffic", "link", details[i]);
  }
}

void write_counters(TraceEvents& events, std::size_t group, const Series& series,
                    const std::vector<Time>& times) {
  const auto write_changes = [&](const char* what, const auto& values_at) {
    Json last;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const Json values = values_at(i);
      if (values != last) events.counter(group, series.name + what, times[i], values);
      last = values;
    }
  };
  const std::vector<Sample>& samples = series.samples;
  write_changes(" bandwidth", [&](std::size_t i) {
    const std::size_t next = std::min(i + 1, times.size() - 1);
    const Time interval = times[next] - times[i];
    return Json{{"read GB/s", gb_s(samples[next].read - samples[i].read, interval)},
                {"write GB/s", gb_s(samples[next].written - samples[i].written, interval)}};
  });
  write_changes(" queue", [&](std::size_t i) { return Json{{"requests", samples[i].in_flight}}; });
}

void write_left_out(TraceEvents& events, const Recording& recording) {
  std::vector<TraceEvents::Span> spans;
  for (const TimeWindow span : recording.left_out) {
    if (recording.options.window.touches(span.from, span.until))
      spans.push_back({span.from, span.until});
  }
  if (spans.empty()) return;
  const Lanes lanes = events.add_track(events.add_group("Simulation"), "fast-forwarded", spans);
  for (std::size_t i = 0; i < spans.size(); ++i)
    events.slice(lanes[i], spans[i], "fast-forwarded", "simulation", Json::object());
}

void write_memories_and_links(TraceEvents& events, const Recording& recording) {
  Samples samples = recording.in_window;
  const std::size_t used = std::ranges::count_if(samples.series, &Series::is_used);
  while (samples.times.size() > 2 && samples.times.size() * used > recording.options.slices) {
    samples.halve();
  }
  const std::size_t memories = events.add_group("Memories");
  const std::size_t links = events.add_group("Links");
  for (const Series& series : samples.series) {
    const bool is_link = series.link.has_value();
    if (is_link) write_link(events, links, series, samples.times);
    if (series.is_used()) write_counters(events, is_link ? links : memories, series, samples.times);
  }
}

}  // namespace

void write_timeline(std::ostream& out, const Config& config, const Result& result,
                    const Recording& recording) {
  const TimeWindow window = recording.options.window;
  const SliceLog operations = log_of_operations(result, recording.options);
  TraceEvents events(out);
  write_left_out(events, recording);
  if (!result.ops.empty()) {
    write_track(events, events.add_group("Workload"), "operations", operations.track(0), result);
    write_units(events, config, result, recording);
  }
  write_memories_and_links(events, recording);
  events.finish({{"program", program_version()},
                 {"workload", result.workload.name},
                 {"config", result.config_name},
                 {"from_ns", to_ns(window.from)},
                 {"until_ns", to_ns(std::min(window.until, result.time))},
                 {"grain_ns", to_ns(std::max(operations.grain(), recording.commands.grain()))}});
}

}  // namespace millrace
