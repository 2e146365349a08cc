#include "sim/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "sim/frontend/trace/expression.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/format.hpp"
#include "sim/ir/model_info.hpp"
#include "sim/report/cache_report.hpp"
#include "sim/report/chip_summary.hpp"
#include "sim/report/dram_report.hpp"
#include "sim/report/model_summary.hpp"
#include "sim/report/study/metric_format.hpp"
#include "sim/report/tenant_summary.hpp"
#include "sim/result/network/network_result.hpp"
#include "sim/result/verdict.hpp"

namespace millrace {
namespace {

// Returns the indices of the `most` items of greatest weight, heaviest first. An item of weight
// zero is left out.
template <class Items, class Weight>
std::vector<std::size_t> heaviest(const Items& items, std::size_t most, Weight weight) {
  std::vector<std::size_t> chosen;
  const auto heavier = [&](std::size_t a, std::size_t b) {
    return weight(items[a]) > weight(items[b]);
  };
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (weight(items[i]) == 0) continue;
    chosen.insert(std::ranges::upper_bound(chosen, i, heavier), i);
    if (chosen.size() > most) chosen.pop_back();
  }
  return chosen;
}

// Adds a row for each of the heaviest items, in their own order, and says how many more are in use.
template <class Items, class Weight, class MakeRow>
std::string busiest(Table table, const Items& items, std::size_t most, Weight weight,
                    MakeRow row_of) {
  std::vector<std::size_t> chosen = heaviest(items, most, weight);
  std::ranges::sort(chosen);
  for (const std::size_t i : chosen) table.add(row_of(items[i]));
  const std::size_t more =
      std::ranges::count_if(items, [&](const auto& item) { return weight(item) != 0; }) -
      chosen.size();
  return table.text() +
         (more == 0 ? "" : fmt::format("({} less busy ones are in the JSON result)\n", more));
}

std::string latency(const FlowResult& flow) {
  if (flow.completed == 0) return "-";
  return fmt::format("{:6.0f}{:6.0f} {:6.0f} {:6.0f}", flow.mean_ns, to_ns(flow.p50),
                     to_ns(flow.p99), to_ns(flow.max));
}

Table traffic_table(const std::string& title, const std::string& bandwidth) {
  return Table({title, "read", "written", bandwidth, "of peak", "read ns: mean   p50    p99  worst",
                "write ns: mean   p50    p99  worst"});
}

Table::Row traffic_row(const std::string& name, const TrafficResult& traffic, double gb_s,
                       double peak) {
  return {name,
          rounded(traffic.reads.bytes),
          rounded(traffic.writes.bytes),
          fmt::format("{} / {:.{}f}", rounded(gb_s), peak, peak < 10 ? 2 : 0),
          percent(gb_s, peak),
          latency(traffic.reads),
          latency(traffic.writes)};
}

std::string paragraph(const std::string& sentences) {
  return sentences.empty() ? "" : wrapped(sentences);
}

std::string iteration_summary(const Result& result) {
  const IterationsResult& run = result.iterations;
  // The steps of a request are told as its tokens.
  if (run.count == 0 || (result.workload.model && result.workload.model->is_request)) return "";
  return fmt::format(
      "Iterations: {} a second, on {} instance{}; the first took {}, the slowest {}\n",
      rounded(run.per_second), run.instances, run.instances == 1 ? "" : "s",
      rounded(run.first_latency), rounded(run.worst_latency));
}

std::string scatter_summary(const Result& result) {
  if (!result.spread) return "";
  const Json& range = result.spread->at("time_ns");
  const MinMax time{range.at("min"), range.at("max")};
  return fmt::format("Scatter over {} samples: {}\n", result.spread->at("samples").get<int>(),
                     time.min == time.max
                         ? "none"
                         : fmt::format("{} ({})", range_text("time_ns", time),
                                       range_share_text(time, to_ns(result.time))));
}

// The answer is the time, and what limited it.
std::string answer(const Result& result) {
  std::string text =
      title_of(fmt::format("{} on {}", result.workload.name, result.config_name), result.workload);
  text +=
      fmt::format("Time: {} ({} cycles)\n", rounded(result.time), grouped(result.cycles.count()));
  return text + scatter_summary(result) + token_summary(result) + iteration_summary(result) +
         paragraph(bottleneck_sentence(result)) + tenant_summary(result);
}

std::string further_figures(const Result& result) {
  std::string text;
  if (result.left_out != Time{}) {
    text += fmt::format(
        "Simulated in full: {}% of that time; the rest was fast-forwarded (see --exact)\n",
        rounded(100 * result.detailed_share()));
  } else if (result.config &&
             result.config->value(Json::json_pointer("/simulation/exact"), false)) {
    text += "Simulated in full: all of that time, with no shortcut (--exact)\n";
  }
  if (const auto [time, peak] = result.lower_bound; time != Time{}) {
    text += fmt::format("Lower bound: {} ({} of that time), set by {}\n", rounded(time),
                        percent(time.real(), result.time.real()), info(peak).phrase);
  }
  if (result.macs != 0) {
    text += fmt::format("MACs: {} ({} TMAC/s)\n", grouped(result.macs),
                        rounded(static_cast<double>(result.macs) / result.time.real()));
  }
  text += paragraph(energy_sentence(result));
  if (!result.residency.empty()) {
    std::vector<std::string> counts;
    for (const Counter& counter : result.residency) {
      counts.push_back(boost::replace_all_copy(counter.name, "_", " ") + " " +
                       grouped(std::get<std::uint64_t>(counter.value)));
    }
    text += wrapped(fmt::format("Mirrors: {}", fmt::join(counts, ", ")));
  }
  if (result.verified)
    text += fmt::format("Verified: all {} moved match the reference\n", rounded(*result.verified));
  return text.empty() ? "" : '\n' + text;
}

Table memory_table(const Result& result) {
  Table table = traffic_table("Memory", "GB/s / peak");
  for (const MemoryResult& memory : result.memories) {
    if (memory.traffic.bytes() == Bytes{}) continue;
    table.add(traffic_row(memory.name, memory.traffic,
                          gb_per_s(memory.data_path_bytes, result.time), memory.peak_gb_s));
  }
  return table;
}

std::string busiest_links(const Result& result) {
  const auto gb_s = [&](const LinkResult& link) {
    return gb_per_s(std::max(link.traffic.reads.bytes, link.traffic.writes.bytes), result.time);
  };
  return busiest(
      traffic_table("Link", "busier way"), result.links, 10,
      [&](const LinkResult& link) { return gb_s(link) / link.peak_gb_s; },
      [&](const LinkResult& link) {
        return traffic_row(link.name, link.traffic, gb_s(link), link.peak_gb_s);
      });
}

std::string network_summary(const Result& result) {
  if (!result.network || result.network->links.empty()) return "";
  const NetworkResult& network = *result.network;
  const FlowResult& packets = network.packets;
  return '\n' + wrapped(fmt::format("Network of {} x {} nodes: {} packets, over {} hops each; "
                                    "latency {} ns, p99 {} ns, worst {} ns",
                                    network.columns, network.rows, grouped(packets.completed),
                                    rounded(mean_hops(network)), rounded(packets.mean_ns),
                                    rounded(to_ns(packets.p99)), rounded(to_ns(packets.max))));
}

std::string busiest_network_links(const Result& result) {
  if (!result.network) return "";
  const NetworkResult& network = *result.network;
  return busiest(
      Table({"Network link", "packets", "data", "load", "mean wait"}), network.links, 5,
      [](const NetworkLinkResult& link) { return link.flits; },
      [&](const NetworkLinkResult& link) -> Table::Row {
        return {name_of(link), grouped(link.packets), rounded(Bytes{link.bytes}),
                percent(load_of(link, network, result.time), 1),
                rounded(mean_wait_ns(link, network)) + " ns"};
      });
}

std::string units(const Result& result) {
  Bytes moved;
  Time computed;
  for (const RequesterResult& unit : result.requesters) {
    if (unit.is_dma()) {
      moved += unit.traffic.writes.bytes;
    } else {
      computed += unit.time.busy;
    }
  }
  const auto with_time = [&](Table::Row row, const RequesterResult& unit) {
    for (const Time time : {unit.time.busy, unit.time.stalled, unit.time.idle}) {
      row.push_back(percent(time.real(), result.time.real()));
    }
    return row;
  };
  return busiest(
             Table({"DMA engine", "moved", "share", "GB/s", "busy", "stalled", "idle"}),
             result.requesters, 10,
             [](const RequesterResult& unit) {
               return unit.is_dma() ? unit.traffic.writes.bytes.real() : 0;
             },
             [&](const RequesterResult& unit) {
               const Bytes bytes = unit.traffic.writes.bytes;
               return with_time({unit.name, rounded(bytes), percent(bytes.real(), moved.real()),
                                 rounded(gb_per_s(bytes, result.time))},
                                unit);
             }) +
         busiest(
             Table({"Engine", "computing", "share", "busy", "stalled", "idle"}), result.requesters,
             16,
             [](const RequesterResult& unit) { return unit.is_dma() ? 0 : unit.time.busy.real(); },
             [&](const RequesterResult& unit) {
               return with_time({unit.name, rounded(unit.time.busy),
                                 percent(unit.time.busy.real(), computed.real())},
                                unit);
             });
}

std::string longest_wait(const OperationResult& op) {
  const std::optional<SocPart> part = bottleneck_of(op.path.by_part(op.duration()));
  return part ? fmt::format("{}: {}", info(*part).name, info(op.path.main_cause(*part)).phrase)
              : "-";
}

Table slowest_operations(const Result& result, std::size_t most) {
  constexpr std::size_t longest_name = 40;
  Table table({"Slowest operations", "", "waits most for", "time", "of run", "at least", "MACs",
               "moved", "GB/s"},
              3);
  for (const std::size_t i :
       heaviest(result.ops, most, [](const OperationResult& op) { return op.duration().real(); })) {
    const OperationResult& op = result.ops[i];
    table.add({fmt::format("#{} {:.{}}", i + 1, op.name, longest_name), std::string(op.op),
               longest_wait(op), rounded(op.duration()),
               percent(op.duration().real(), result.time.real()),
               op.lower_bound.time == Time{} ? "-" : rounded(op.lower_bound.time),
               op.macs == 0 ? "-" : rounded_count(op.macs), rounded(op.bytes),
               rounded(gb_per_s(op.bytes, op.duration()))});
  }
  return table;
}

}  // namespace

std::string title_of(const std::string& subject, const WorkloadInfo& workload) {
  std::vector<std::string> params;
  for (const auto& [name, value] : workload.params) params.push_back(name + "=" + to_text(value));
  const std::string details = params.empty() ? "" : fmt::format(" ({})", fmt::join(params, ", "));
  return wrapped(printable(subject + details)) + '\n';
}

std::string summary_of(const Result& result) {
  // These are the columns up to the latency of reads, and up to an operation's lower bound.
  constexpr std::size_t first_columns = 6;
  // An address trace has no operations, and what it asks about is DRAM's channels.
  return answer(result) + further_figures(result) + chip_summary(result) +
         memory_table(result).text(first_columns) + network_summary(result) +
         cache_summary(result) +
         (result.ops.empty() ? channel_summary(result)
                             : slowest_operations(result, 3).text(first_columns)) +
         "\n--full adds the tables of links, DRAM channels, DMA engines, engines and layers.\n";
}

std::string full_summary_of(const Result& result) {
  return answer(result) + further_figures(result) + chip_summary(result) +
         memory_table(result).text() + busiest_links(result) + network_summary(result) +
         busiest_network_links(result) + cache_summary(result) + channel_summary(result) +
         footprint_summary(result) + units(result) + kind_summary(result) +
         slowest_operations(result, 5).text();
}

}  // namespace millrace
