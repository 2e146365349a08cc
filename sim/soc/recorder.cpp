#include "sim/soc/recorder.hpp"

#include <tuple>

namespace millrace {
namespace {

// The tracks go core by core, and those of the shared DMA engines come last.
auto rank_of(const Unit& unit) {
  return std::tuple(unit.core().value_or(SIZE_MAX), unit.kind, unit.index, unit.engine);
}

Recording empty_recording(const Config& config, const TimelineOptions& options) {
  std::vector<Unit> units = all_units(config);
  std::ranges::sort(units, {}, rank_of);
  return {options, units, SliceLog(units.size(), options.window, options.slices)};
}

std::vector<Time> percentiles_of(const Flow& flow) {
  std::vector<Time> times;
  for (unsigned percent = 0; flow.completed() != 0 && percent <= 100; ++percent) {
    times.push_back(flow.latency.percentile(percent));
  }
  return times;
}

// Each memory and the host link get curves of their own, and the requesters' ports share theirs.
std::vector<LatencyCurves> latencies_of(const std::vector<Tap>& taps) {
  std::vector<LatencyCurves> curves;
  const auto add = [&curves](const std::string& name, const Traffic& traffic) {
    if (traffic.bytes() == Bytes{}) return;
    curves.push_back({name, percentiles_of(traffic.reads), percentiles_of(traffic.writes)});
  };
  Traffic fabric;
  for (const Tap& tap : taps) {
    if (tap.link == LinkKind::requester_port) {
      fabric.merge(tap.total());
    } else if (tap.link != LinkKind::memory_port) {
      add(tap.name, tap.total());
    }
  }
  add("fabric", fabric);
  return curves;
}

}  // namespace

Recorder::Recorder(const Config& config, const TimelineOptions& options)
    : recording_(empty_recording(config, options)) {}

void Recorder::watch(const std::vector<Tap>& taps) {
  taps_ = taps;
  credited_.resize(taps.size());
  for (std::size_t i = 0; i < taps.size(); ++i) taps_[i].sources.push_back(&credited_[i]);
  samplers_.emplace_back(taps_, TimeWindow{});
  const TimeWindow window = recording_.options.window;
  if (window != TimeWindow{}) samplers_.emplace_back(taps_, window);
}

Time Recorder::due_in_run() const {
  return std::min(samplers_.front().due(), samplers_.back().due());
}

Time Recorder::due() const {
  return due_in_run() - left_out_;
}

void Recorder::reach(Time time) {
  for (Sampler& sampler : samplers_) sampler.reach(time + left_out_);
}

SliceMark Recorder::note(Unit unit, Slice slice, Time left_out_within) {
  slice.start += left_out_ - left_out_within;
  slice.end += left_out_;
  return recording_.commands.add(track_of(unit), slice);
}

void Recorder::leave_out(TimeWindow span, const std::vector<Traffic>& traffic) {
  const Time length = span.until - span.from;
  const std::vector<Traffic> before = credited_;
  for (Time due = due_in_run(); due <= span.until; due = due_in_run()) {
    const Time passed = std::max(due, span.from) - span.from;
    for (std::size_t i = 0; i < traffic.size(); ++i) {
      for (const auto flow : {&Traffic::reads, &Traffic::writes}) {
        (credited_[i].*flow).bytes =
            (before[i].*flow).bytes +
            Bytes{scale_down((traffic[i].*flow).bytes.count(), passed.count(), length.count())};
      }
    }
    for (Sampler& sampler : samplers_) sampler.reach(due);
  }
  for (std::size_t i = 0; i < traffic.size(); ++i) {
    credited_[i] = before[i];
    credited_[i].merge(traffic[i]);
  }
  left_out_ += length;
  std::vector<TimeWindow>& spans = recording_.left_out;
  if (!spans.empty() && spans.back().until == span.from) {
    spans.back().until = span.until;
  } else {
    spans.push_back(span);
  }
}

void Recorder::finish(Time end) {
  recording_.whole_run = samplers_.front().finish(end);
  recording_.in_window =
      samplers_.size() == 1 ? recording_.whole_run : samplers_.back().finish(end);
  recording_.latencies = latencies_of(taps_);
}

std::size_t Recorder::track_of(Unit unit) const {
  if (unit.kind != Unit::Kind::engine) unit.engine = 0;
  const std::vector<Unit>& units = recording_.units;
  return std::ranges::lower_bound(units, rank_of(unit), {}, rank_of) - units.begin();
}

}  // namespace millrace
