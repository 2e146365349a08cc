#include "sim/report/trace_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>
#include "sim/io/json/json_text.hpp"

namespace millrace {
namespace {

std::uint64_t whole_ns(Time time) {
  return (time.count() + 500) / 1000;
}

double microseconds(std::uint64_t ns) {
  return static_cast<double>(ns) / 1e3;
}

Json event_on(TraceEvents::Lane lane, const char* phase, std::string_view name) {
  return {{"ph", phase}, {"name", name}, {"pid", lane.group}, {"tid", lane.thread}};
}

Json metadata(TraceEvents::Lane lane, const char* name, const char* key, const Json& value) {
  Json event = event_on(lane, "M", name);
  event["args"][key] = value;
  return event;
}

}  // namespace

TraceEvents::TraceEvents(std::ostream& out) : out_(out) {
  out_ << R"({"traceEvents":[)";
}

std::size_t TraceEvents::add_group(const std::string& name) {
  const std::size_t group = ++ids_;
  write(metadata({group, group}, "process_name", "name", name));
  write(metadata({group, group}, "process_sort_index", "sort_index", group));
  return group;
}

TraceEvents::Lane TraceEvents::add_lane(std::size_t group, const std::string& name) {
  const Lane lane{group, ++ids_};
  write(metadata(lane, "thread_name", "name", name));
  write(metadata(lane, "thread_sort_index", "sort_index", lane.thread));
  return lane;
}

std::vector<TraceEvents::Lane> TraceEvents::add_track(std::size_t group, const std::string& name,
                                                      const std::vector<Span>& spans) {
  std::vector<std::size_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&spans](std::size_t i) { return spans[i].start; });

  struct Use {
    Lane lane;
    Time until;
  };
  std::vector<Use> uses{{add_lane(group, name)}};
  std::vector<Lane> lanes(spans.size());
  for (const std::size_t i : order) {
    auto use = std::ranges::find_if(uses, [&](const Use& u) { return u.until <= spans[i].start; });
    if (use == uses.end()) {
      use = uses.insert(use, {add_lane(group, fmt::format("{} ({})", name, uses.size() + 1))});
    }
    use->until = spans[i].end;
    lanes[i] = use->lane;
  }
  return lanes;
}

void TraceEvents::slice(Lane lane, Span span, const std::string& name, std::string_view category,
                        const Json& details) {
  Json event = event_on(lane, "X", name);
  event["cat"] = category;
  event["ts"] = microseconds(whole_ns(span.start));
  event["dur"] = microseconds(whole_ns(span.end) - whole_ns(span.start));
  event["args"] = details;
  write(event);
}

// A viewer ties each end of an arrow to the slice that holds its time, so the arrow leaves in the
// last nanosecond of `from` and arrives in the first of `to`. Joined slices may overlap; an arrow
// that would go back in time is left out.
void TraceEvents::flow(Lane from_lane, Span from, Lane to_lane, Span to) {
  const std::uint64_t arrives = whole_ns(to.start);
  if (whole_ns(from.start) >= std::min(whole_ns(from.end), arrives)) return;
  const std::uint64_t leaves = std::min(whole_ns(from.end), arrives) - 1;
  const auto end_of_flow = [id = ++flows_](Lane lane, const char* phase, std::uint64_t ns) {
    Json event = event_on(lane, phase, "dependency");
    event["cat"] = "dependency";
    event["id"] = id;
    event["ts"] = microseconds(ns);
    return event;
  };
  write(end_of_flow(from_lane, "s", leaves));
  Json head = end_of_flow(to_lane, "f", arrives);
  head["bp"] = "e";
  write(head);
}

void TraceEvents::counter(std::size_t group, const std::string& name, Time time,
                          const Json& values) {
  Json event = event_on({group, group}, "C", name);
  event["ts"] = microseconds(whole_ns(time));
  event["args"] = values;
  write(event);
}

void TraceEvents::finish(const Json& notes) {
  out_ << "\n],\"otherData\":" << json_text(notes) << "}\n";
}

void TraceEvents::write(const Json& event) {
  out_ << std::exchange(separator_, ",\n") << json_text(event);
}

}  // namespace millrace
