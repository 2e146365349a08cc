#pragma once

#include <initializer_list>
#include <numeric>

#include "sim/compile/context.hpp"

namespace millrace {

inline double real(std::uint64_t count) {
  return static_cast<double>(count);
}

// The time of stages that work side by side, each for so long. It is that of the slowest, and more
// the closer the others come to it, since they then take turns at holding the rest up.
double pipeline_ns(std::initializer_list<double> stages);

// How the bytes of a view lie in their memory.
struct Footfall {
  explicit Footfall(const View& view);
  // So many bytes in one piece.
  explicit Footfall(Bytes dense) : bytes(dense), run(dense), span(dense) {}

  double runs() const { return bytes.real() / run.real(); }

  // Whether each run is whole units, if the first starts at one.
  bool is_in(Bytes unit) const { return std::gcd(run.count(), pitch) % unit.count() == 0; }

  Bytes bytes, run, span;
  std::uint64_t pitch = 0;  // The distance between any two runs is a multiple of this.
};

// How a tile of a sharded tensor falls into shards, wherever it starts.
struct ShardsUnder {
  explicit ShardsUnder(const View& tile);

  double pieces = 1;
  double descriptors = 1;  // Pieces of another shape than the one before need their own.
};

// What one descriptor takes of a DMA engine.
struct DmaTime {
  double packets = 0;
  double busy_ns = 0;   // The engine can run one such descriptor in this time, again and again.
  double alone_ns = 0;  // An idle engine has ended it after this time.
};

// The run that the DMA engine's packets are cut from: several of a view's, if it gathers them.
Bytes packed_run(const Config& config, const DmaParams& dma, const MemoryInfo& memory,
                 const Footfall& footfall);

// `latency` is that of the memories at both ends. With `is_serial`, one packet is in flight.
// Otherwise the slowest of those in flight takes `lag_ns` longer.
DmaTime time_dma(const DmaParams& dma, const FabricParams& fabric, Bytes bytes, Bytes run,
                 Time latency, bool is_serial = false, double lag_ns = 0);

// The time for which a load keeps other loads from the way into a core. With several `receivers` it
// is one of so many multicast `trees` at a time.
double receiving_ns(const CompileContext& context, Bytes bytes, const DmaTime& dma,
                    double receivers, double trees);

// How many moves of one tensor are under way at a time.
struct Company {
  double all = 1;
  double side_by_side = 1;  // So many at a time have different parts of the same rows.
};

// The time for which a move keeps an instance's share of a memory busy.
double memory_ns(const CompileContext& context, MemoryId id, const Footfall& footfall,
                 Company company = {});

// L2 is filled in pieces of this size. That hides a start-up, and engines on neighbouring pieces do
// not yet fight over DRAM's rows.
inline Bytes prefetch_piece(const CompileContext& context) {
  return context.config.system_dma.dma.packet * 16;
}

// The time in which an instance's share of the system's DMA engines brings a block into L2.
double prefetch_ns(const CompileContext& context, const Footfall& block);
double prefetch_gb_s(const CompileContext& context);
// The time from asking for a piece until its first bytes are in L2.
double prefetch_latency_ns(const CompileContext& context);

// What the memory of a view, or all of its shards, can supply to one instance.
double supply_gb_s(const CompileContext& context, const View& view,
                   double shards_in_use = std::numeric_limits<double>::infinity());

}  // namespace millrace
