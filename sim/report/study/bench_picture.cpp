#include "sim/report/study/bench_picture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/io/format.hpp"

namespace millrace {
namespace {

using BenchResults = std::vector<BenchResult>;
using BenchSeries = std::vector<const BenchResult*>;

// Returns the points that ran whose ids start with `prefix`, in their order.
BenchSeries series_of(const BenchResults& results, const std::string& prefix) {
  BenchSeries series;
  for (const BenchResult& result : results) {
    if (result.figures && result.point.id().starts_with(prefix)) series.push_back(&result);
  }
  return series;
}

const BenchResult* last_of(const BenchResults& results, const std::string& prefix) {
  const BenchSeries series = series_of(results, prefix);
  return series.empty() ? nullptr : series.back();
}

double gb_s_of(const BenchResult* result) {
  return result->figures->bandwidth_gb_s;
}

void add_level(const std::string& name, const BenchResult* idle, const BenchResult* read,
               const BenchResult* write, Table& table) {
  if (idle == nullptr && read == nullptr && write == nullptr) return;
  const auto rate = [](const BenchResult* each) {
    return each != nullptr ? rounded(gb_s_of(each)) : "-";
  };
  Table::Row row{name, idle != nullptr ? rounded(idle->figures->latency_ns) : "-", rate(read),
                 rate(write)};
  if (const BenchResult* stream = read != nullptr ? read : write) {
    row.insert(row.end(),
               {rounded(stream->point.peak_gb_s), percent(gb_s_of(stream), stream->point.peak_gb_s),
                limit_text(*stream->figures)});
  }
  table.add(std::move(row));
}

// Lists the memories of one kind that have points.
std::vector<std::string> memories_of(const BenchResults& results, MemoryKind kind) {
  std::vector<std::string> names;
  for (const BenchResult& result : results) {
    if (result.point.memory_kind == kind && std::ranges::count(names, result.point.memory) == 0)
      names.push_back(result.point.memory);
  }
  return names;
}

std::string levels_table(const BenchResults& results) {
  Table table({"Memory", "idle ns", "read GB/s", "write GB/s", "peak", "of peak", "limited by"});
  table.align_left(6);
  const auto add = [&](const std::string& title, const std::string& id_part) {
    add_level(title, last_of(results, "idle-latency/" + id_part + "64B"),
              last_of(results, "peak/" + id_part + "read"),
              last_of(results, "peak/" + id_part + "write"), table);
  };
  for (const MemoryKind kind :
       {MemoryKind::l1, MemoryKind::l2, MemoryKind::sram, MemoryKind::dram}) {
    for (const std::string& name : memories_of(results, kind)) {
      add(kind == MemoryKind::l1 ? name + " of one core" : name, name + "/");
      add(name + " as a cache", name + "/cached-");
    }
  }
  add_level("host, over PCIe", last_of(results, "idle-latency/host/"),
            last_of(results, "pcie/host/up-"), last_of(results, "pcie/host/down-"), table);
  return table.text();
}

std::string load_line(const BenchResults& results, const std::string& memory) {
  const BenchSeries loads = series_of(results, "loaded-latency/" + memory + "/writes0-");
  if (loads.size() < 2) return "";
  return fmt::format(
      "Random reads of 256 B reach {} GB/s; the load raises their latency from {} to {} ns.\n",
      rounded(gb_s_of(loads.back())), rounded(loads.front()->figures->latency_ns),
      rounded(loads.back()->figures->latency_ns));
}

std::string transfer_line(const BenchResults& results, const std::string& memory) {
  const BenchSeries sizes = series_of(results, "transfer-size/" + memory + "/");
  if (sizes.size() < 2) return "";
  const double best = gb_s_of(std::ranges::max(sizes, {}, gb_s_of));
  const BenchResult* half = *std::ranges::find_if(
      sizes, [best](const BenchResult* each) { return gb_s_of(each) >= best / 2; });
  return fmt::format(
      "One core's DMA loads reach {} GB/s, and half of that takes transfers of {}.\n",
      rounded(best), half->point.label);
}

std::string gather_line(const BenchResults& results, const std::string& memory) {
  BenchSeries rows = series_of(results, "gather/" + memory + "/");
  std::erase_if(rows,
                [](const BenchResult* each) { return !each->point.label.ends_with("-uniform"); });
  if (rows.size() < 2) return "";
  const auto size = [](const BenchResult* each) {
    return each->point.label.substr(0, each->point.label.find('-'));
  };
  return fmt::format("One core gathers {} GB/s in rows of {}, and {} GB/s in rows of {}.\n",
                     rounded(gb_s_of(rows.front())), size(rows.front()),
                     rounded(gb_s_of(rows.back())), size(rows.back()));
}

// The benchmarks of load and of patterns all aim at the outermost memory.
std::string outermost_lines(const BenchResults& results) {
  const BenchResult* point = last_of(results, "loaded-latency/");
  if (point == nullptr) point = last_of(results, "gather/");
  if (point == nullptr) return "";
  const std::string& memory = point->point.memory;
  std::string text;
  for (const auto line_of : {load_line, transfer_line, gather_line}) {
    if (const std::string line = line_of(results, memory); !line.empty()) text += "  " + line;
  }
  return text.empty() ? "" : fmt::format("\nIn {}:\n{}", printable(memory), text);
}

}  // namespace

std::string limit_text(const BenchFigures& figures) {
  if (!figures.limit) return "-";
  const CauseInfo& cause = info(*figures.limit);
  return fmt::format("{}: {}", info(cause.part).name, cause.phrase);
}

std::string memory_picture(const std::vector<BenchResult>& results) {
  return levels_table(results) + outermost_lines(results);
}

}  // namespace millrace
