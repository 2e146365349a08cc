#include "sim/result/figures.hpp"

namespace millrace {
namespace {

// Returns the figures that memories, links and requesters have in common, followed by `more`.
template <class Block>
FigureTable<Block, Time> with_traffic(const std::string& latency_span,
                                      std::vector<Figure<Block, Time>> more) {
  std::vector<Figure<Block, Time>> figures{
      {"read_bytes",
       "B",
       "Read, as requested.",
       [](const Block& block, Time) { return block.traffic.reads.bytes.count(); },
       {},
       FigurePlace::first},
      {"write_bytes",
       "B",
       "Written, as requested.",
       [](const Block& block, Time) { return block.traffic.writes.bytes.count(); },
       {},
       FigurePlace::first},
      {"read_requests",
       "",
       "Packets read.",
       [](const Block& block, Time) { return block.traffic.reads.completed; },
       {},
       FigurePlace::last},
      {"write_requests",
       "",
       "Packets written.",
       [](const Block& block, Time) { return block.traffic.writes.completed; },
       {},
       FigurePlace::last},
      {"read_latency_ns",
       "ns",
       "Of a read packet, from " + latency_span + ".",
       [](const Block& block, Time) { return latency_figures().json(block.traffic.reads); },
       {KeyKind::object, {"latency"}},
       FigurePlace::late},
      {"write_latency_ns",
       "ns",
       "Of a write packet, from " + latency_span + ".",
       [](const Block& block, Time) { return latency_figures().json(block.traffic.writes); },
       {KeyKind::object, {"latency"}},
       FigurePlace::late},
  };
  std::ranges::move(more, std::back_inserter(figures));
  return FigureTable<Block, Time>(std::move(figures));
}

Json channels_json(const MemoryResult& memory) {
  Json channels;
  for (const Counters& channel : memory.channels)
    channels.push_back(with_counters(Json::object(), channel));
  return channels;
}

}  // namespace

const FigureTable<MemoryResult, Time>& memory_figures() {
  static const auto table = with_traffic<MemoryResult>(
      "its offer to this memory until its last data beat",
      {
          {"bandwidth_gb_s", "GB/s",
           "Requested bytes that crossed its data path (not those forwarded or merged), "
           "over `time_ns`.",
           [](const MemoryResult& memory, Time time) {
             return gb_per_s(memory.data_path_bytes, time);
           }},
          {"peak_gb_s", "GB/s", "What its data path can carry, reads and writes together.",
           [](const MemoryResult& memory, Time) { return memory.peak_gb_s; }},
      });
  return table;
}

const FigureTable<LinkResult, Time>& link_figures() {
  static const auto table =
      with_traffic<LinkResult>("its offer to the link until the response has crossed back",
                               {
                                   {"read_bandwidth_gb_s", "GB/s", "`read_bytes` over `time_ns`.",
                                    [](const LinkResult& link, Time time) {
                                      return gb_per_s(link.traffic.reads.bytes, time);
                                    }},
                                   {"write_bandwidth_gb_s", "GB/s", "`write_bytes` over `time_ns`.",
                                    [](const LinkResult& link, Time time) {
                                      return gb_per_s(link.traffic.writes.bytes, time);
                                    }},
                                   {"peak_gb_s", "GB/s", "What it can carry each way.",
                                    [](const LinkResult& link, Time) { return link.peak_gb_s; }},
                               });
  return table;
}

const FigureTable<RequesterResult, Time>& requester_figures() {
  static const auto table = with_traffic<RequesterResult>(
      "issue to response",
      {
          {"bandwidth_gb_s", "GB/s",
           "Over `time_ns`: the bytes that a DMA engine moved, or the reads and writes of "
           "an engine or of a core's accesses.",
           [](const RequesterResult& requester, Time time) {
             return gb_per_s(
                 requester.is_dma() ? requester.traffic.writes.bytes : requester.traffic.bytes(),
                 time);
           }},
          {"busy_ns", "ns",
           "An engine computes, or a DMA engine starts up or has data on its path.",
           [](const RequesterResult& requester, Time) { return to_ns(requester.time.busy); }},
          {"stalled_ns", "ns",
           "It has a command and waits for memory. A core's accesses count as stalled "
           "while any is in flight.",
           [](const RequesterResult& requester, Time) { return to_ns(requester.time.stalled); }},
          {"idle_ns", "ns", "It has no command.",
           [](const RequesterResult& requester, Time) { return to_ns(requester.time.idle); }},
      });
  return table;
}

const FigureTable<MemoryResult>& dram_figures() {
  static const FigureTable<MemoryResult> table({
      {"channels",
       "",
       "The keys below, for each channel.",
       channels_json,
       {KeyKind::list, {"dram"}}},
  });
  return table;
}

const FigureTable<FlowResult>& latency_figures() {
  static const FigureTable<FlowResult> table({
      {"mean", "ns", "The mean; exact.", &FlowResult::mean_ns},
      {"p50", "ns", "The median; at most 0.8% high.",
       [](const FlowResult& flow) { return to_ns(flow.p50); }},
      {"p99", "ns", "The 99th percentile; at most 0.8% high.",
       [](const FlowResult& flow) { return to_ns(flow.p99); }},
      {"max", "ns", "The longest; exact.", [](const FlowResult& flow) { return to_ns(flow.max); }},
  });
  return table;
}

Json with_counters(Json json, const Counters& counters) {
  for (const Counter& counter : counters) {
    std::visit([&](auto value) { json[counter.name] = value; }, counter.value);
  }
  return json;
}

Json block_json(const MemoryResult& memory, Time time) {
  Json json = with_counters(memory_figures().json(memory, time), memory.counters);
  json.update(dram_figures().json(memory));
  return json;
}

Json block_json(const LinkResult& link, Time time) {
  return link_figures().json(link, time);
}

Json block_json(const RequesterResult& requester, Time time) {
  return with_counters(requester_figures().json(requester, time), requester.counters);
}

}  // namespace millrace
