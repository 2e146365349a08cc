#include "sim/report/dram_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/io/format.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_channels_listed = 8;

Table::Row channel_row(std::string name, const Counters& counters, Time time) {
  const auto of = [&counters](std::string_view key) { return counter_value(counters, key); };
  const double bursts = of("read_bursts") + of("write_bursts");
  return {std::move(name),
          rounded(of("moved_gb_s")),
          percent(of("wanted_bytes"), of("moved_bytes")),
          percent(of("row_hits"), bursts),
          percent(of("row_misses"), bursts),
          percent(of("row_conflicts"), bursts),
          grouped(static_cast<std::uint64_t>(of("turnarounds"))),
          percent(of("refresh_ns"), to_ns(time)),
          fmt::format("{:.1f} / {:.1f}", of("read_queue_mean"), of("write_queue_mean"))};
}

}  // namespace

std::string channel_summary(const Result& result) {
  Table table({"DRAM channel", "moved GB/s", "wanted", "row hits", "misses", "conflicts",
               "turnarounds", "refreshing", "queued reads / writes"});
  for (const MemoryResult& memory : result.memories) {
    const std::vector<Counters>& channels = memory.channels;
    if (memory.kind != MemoryKind::dram || memory.traffic.bytes() == Bytes{}) continue;
    const auto add = [&](auto channel, std::string_view note) {
      table.add(channel_row(fmt::format("{}{}", channel - channels.begin(), note), *channel,
                            result.time));
    };
    if (channels.size() > 1) table.add(channel_row("all", memory.counters, result.time));
    // A run with operations lists fewer channels, since DRAM is then one part among many.
    if (channels.size() <= (result.ops.empty() ? most_channels_listed : 2)) {
      for (auto channel = channels.begin(); channel != channels.end(); ++channel) add(channel, "");
    } else {
      const auto [least, most] = std::ranges::minmax_element(
          channels, {},
          [](const Counters& counters) { return counter_value(counters, "moved_bytes"); });
      add(most, " (busiest)");
      add(least, " (least busy)");
    }
  }
  return table.text();
}

DramCommandLog csv_command_log(std::ostream& out, Time tck) {
  out << "cycle,time_ns,command,channel,pseudo_channel,rank,bank_group,bank,row,column\n";
  return [&out, tck](const DramCommand& command) {
    constexpr std::array names = {"ACT", "ACT2", "PRE", "PREA", "CAS",  "RD",
                                  "WR",  "RDA",  "WRA", "REF",  "REFPB"};
    const auto half_cycle = static_cast<std::uint64_t>(command.half_cycle);
    const std::uint64_t picoseconds = scale_up(half_cycle, tck.count(), 2);
    out << fmt::format("{}{},{}.{:03},{},{},{},{},{},{},{},{}\n", half_cycle / 2,
                       half_cycle % 2 == 0 ? "" : ".5", picoseconds / 1000, picoseconds % 1000,
                       names.at(static_cast<std::size_t>(command.kind)), command.channel,
                       command.pseudo_channel, command.rank, command.bank_group, command.bank,
                       command.row, command.column);
  };
}

}  // namespace millrace
