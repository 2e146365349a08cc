#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/dram/address_map.hpp"
#include "sim/machine/capacity.hpp"
#include "sim/study/bench/bench_kit.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t accesses = 4096;

// Core 0 reads as fast as it can, from `offset` on.
TraceBuilder strided_reads(const BenchKit& kit, const MemoryInfo& memory, Bytes size, Bytes stride,
                           Bytes offset = {}) {
  TraceBuilder trace;
  trace.bytes("data", memory.name, std::min(memory.size, offset + stride * accesses));
  trace.op("read", {{"tensor", fmt::format("data[{}:]", offset.count())},
                    {"size", size},
                    {"stride", stride},
                    {"count", accesses},
                    {"in_flight", kit.in_flight(memory, size)}});
  return trace;
}

// A requester asks for one word a cycle, so it takes several to make a conflict.
TraceBuilder word_streams(const BenchKit& kit, const MemoryInfo& memory,
                          std::uint64_t stride_words) {
  const Bytes word = std::min(memory.access_size, 4_KiB);
  const Bytes stride = word * stride_words;
  const std::uint64_t cores = std::min<std::uint64_t>(kit.config.cores.size(), 8);
  const std::uint64_t rows =
      std::clamp<std::uint64_t>(memory.size.count() / (2 * cores) / stride.count(), 1, 1024);
  TraceBuilder trace;
  const auto declare = [&](const std::string& name) {
    return trace.tensor(name, memory.name, {rows, stride.count()});
  };
  for (std::uint64_t core = 0; core < cores; ++core) {
    for (const char* kind : {"read", "write"}) {
      trace.op(kind, {{"tensor", declare(fmt::format("{}{}", kind, core))},
                      {"core", core},
                      {"size", word},
                      {"stride", stride},
                      {"count", accesses / 2},
                      {"in_flight", kit.in_flight(memory, word)}});
    }
  }
  return trace;
}

// An L1's two requesters are its core and its DMA engine, which copies while the core reads.
TraceBuilder words_in_l1(const MemoryInfo& l1, std::uint64_t stride_words) {
  const Bytes word = std::min(l1.access_size, 4_KiB);
  const std::uint64_t pitch = (word * stride_words).count();
  const std::uint64_t rows = std::clamp<std::uint64_t>(l1.size.count() / 3 / pitch, 1, 256);
  const std::string words = fmt::format("[:, :{}]", word.count());
  TraceBuilder trace;
  const std::string from = trace.tensor("from", l1.name, {rows, pitch});
  const std::string to = trace.tensor("to", l1.name, {rows, pitch});
  trace.repeat(8, "copy", {{"part_of", "dma"}, {"from", from + words}, {"to", to + words}});
  trace.op("read",
           {{"tensor", from}, {"size", word}, {"stride", Bytes{pitch}}, {"count", 8 * rows}});
  return trace;
}

// Finds the lowest address that is in the bank of address 0 but in another row. If the row is the
// mapping's last field, that is capacity / rows. A hash moves it, but not as far as twice that.
std::optional<Bytes> next_row_of_first_bank(const DramParams& dram) {
  const AddressMap map(dram);
  const std::uint64_t bursts = dram.capacity().count() / dram.burst_size().count();
  const std::uint64_t searched =
      std::min({bursts, 2 * bursts / dram.rows, std::uint64_t{1} << 26U});
  for (std::uint64_t burst = 1; burst < searched; ++burst) {
    const DramLocation place = map.locate(burst);
    if (place.channel == 0 && place.bank == 0 && place.row != 0) return dram.burst_size() * burst;
  }
  return std::nullopt;
}

// Returns whether each access of strided_reads() opens a new row in the bank of address 0.
bool stays_in_first_bank(const DramParams& dram, Bytes stride) {
  const AddressMap map(dram);
  std::set<std::uint32_t> rows;
  for (std::uint64_t i = 0; i < accesses && stride * i < dram.capacity(); ++i) {
    const DramLocation place = map.locate((stride * i).count() / dram.burst_size().count());
    if (place.channel != 0 || place.bank != 0 || !rows.insert(place.row).second) return false;
  }
  return true;
}

void indexed_rows(BenchKit& kit, bool scatters) {
  const MemoryInfo* memory = kit.outermost();
  if (memory == nullptr) return;
  const MemoryInfo& l1 = kit.l1(0);
  for (const Bytes row : {64_B, 256_B, 1_KiB, 4_KiB}) {
    if (row * 4 > std::min(l1.size, memory->size)) break;
    const std::uint64_t table_rows = BenchKit::room(*memory, 256_MiB, 2).count() / row.count();
    const std::uint64_t lookups =
        std::min({std::uint64_t{2048}, l1.size.count() / row.count(), table_rows});
    for (const std::string skew : {"uniform", "1.05", "1.5"}) {
      const bool is_uniform = skew == "uniform";
      TraceBuilder trace;
      trace.tensor("table", memory->name, {table_rows, row.count()});
      trace.tensor("ids", memory->name, {lookups}, "i32",
                   is_uniform ? R"({ "uniform": true })" : R"({ "zipf": )" + skew + " }");
      trace.op(scatters ? "scatter" : "gather",
               {{"table", "table"},
                {"indices", "ids"},
                {scatters ? "from" : "to", trace.tensor("rows", l1.name, {lookups, row.count()})}});
      // Writes to one row merge in a queue, and only what is left of them takes bandwidth.
      kit.add(*memory, as_setting(row) + (is_uniform ? "-" : "-zipf") + skew, trace,
              scatters ? BenchPoint::Counts::all_traffic : BenchPoint::Counts::moved);
    }
  }
}

}  // namespace

void bench_transfer_size(BenchKit& kit) {
  constexpr std::uint64_t transfers = 16;
  const MemoryInfo& l1 = kit.l1(0);
  for (const MemoryInfo& memory : kit.levels()) {
    if (memory.kind == MemoryKind::l1) continue;
    const Bytes largest =
        std::min(BenchKit::room(l1, 256_KiB, 2), BenchKit::room(memory, 256_KiB, transfers));
    for (Bytes size = 64_B; size <= largest; size = size * 4) {
      TraceBuilder trace;
      trace.tensor("from", memory.name, {transfers, size.count()});
      trace.tensor("to", l1.name, {2, size.count()});
      trace.repeat(transfers, "copy",
                   {{"part_of", "loads"}, {"from", "from[$i]"}, {"to", "to[$i % 2]"}});
      kit.add(memory, as_setting(size), trace);
    }
  }
}

void bench_stride(BenchKit& kit) {
  const MemoryInfo* memory = kit.outermost();
  for (Bytes stride = 256_B; memory != nullptr && stride <= 64_KiB; stride = stride * 2) {
    kit.add(*memory, as_setting(stride), strided_reads(kit, *memory, 256_B, stride));
  }
}

void bench_alignment(BenchKit& kit) {
  const MemoryInfo* memory = kit.outermost();
  if (memory == nullptr) return;
  for (const Bytes offset : {0_B, 4_B, 32_B, 128_B}) {
    kit.add(*memory, "offset" + as_setting(offset),
            strided_reads(kit, *memory, 256_B, 256_B, offset));
  }
}

void bench_bank_conflicts(BenchKit& kit) {
  for (const MemoryInfo& memory : kit.levels()) {
    if (memory.kind == MemoryKind::dram) continue;
    const bool is_l1 = memory.kind == MemoryKind::l1;
    const std::uint64_t banks =
        is_l1 ? kit.config.cores[0].l1.banks : kit.config.shared_memories[memory.index].sram.banks;
    if (!is_l1 && kit.config.cores.size() == 1) continue;
    for (const auto& [label, stride] : {std::pair("all-banks", banks + 1), {"one-bank", banks}}) {
      kit.add(memory, label,
              is_l1 ? words_in_l1(memory, stride) : word_streams(kit, memory, stride),
              BenchPoint::Counts::all_traffic);
    }
  }
}

void bench_row_conflicts(BenchKit& kit) {
  const MemoryInfo* dram = kit.dram();
  if (dram == nullptr) return;
  const Bytes burst = dram->access_size;
  const auto add_idle = [&](const std::string& label, Bytes stride, Bytes region) {
    TraceBuilder trace;
    trace.bytes("data", dram->name, std::min(dram->size, region));
    trace.op("read", {{"name", "probe"},
                      {"tensor", "data"},
                      {"size", burst},
                      {"stride", stride},
                      {"count", std::uint64_t{1024}},
                      {"in_flight", std::uint64_t{1}}});
    kit.add(*dram, label + "-idle", trace);
  };
  // A cache would answer a probe that keeps to one or two addresses.
  if (!kit.cache()) add_idle("same-row", burst, burst);
  kit.add(*dram, "same-row-loaded", strided_reads(kit, *dram, burst, burst));

  const DramParams& params = *kit.config.dram;
  const std::optional<Bytes> next_row = next_row_of_first_bank(params);
  if (!next_row) return;
  if (stays_in_first_bank(params, *next_row)) {
    add_idle("new-row", *next_row, *next_row * 1024);
    kit.add(*dram, "new-row-loaded", strided_reads(kit, *dram, burst, *next_row));
  } else if (!kit.cache()) {
    // Two rows in turn conflict every time, but a queue of them would be sorted into hits.
    add_idle("new-row", *next_row, *next_row + burst);
  }
}

void bench_gather(BenchKit& kit) {
  indexed_rows(kit, false);
}
void bench_scatter(BenchKit& kit) {
  indexed_rows(kit, true);
}

}  // namespace millrace
