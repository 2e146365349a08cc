#include "sim/compile/tiling/move_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/ir/shards.hpp"

namespace millrace {

namespace {

DmaTime time_prefetch(const CompileContext& context, Bytes bytes, Bytes run) {
  const MemoryMap& memories = context.memories;
  const FabricParams& fabric = context.config.fabric;
  return time_dma(context.config.system_dma.dma, fabric, bytes, run,
                  memories[*memories.dram()].idle_latency + memories[*memories.l2()].idle_latency +
                      to_time(fabric.latency, fabric.clock) * 2 +
                      context.distances->on_the_way_to(*memories.dram()) +
                      context.distances->on_the_way_to(*memories.l2()),
                  /*is_serial=*/false, context.dram_streams.lag_ns());
}

double header_ns(const FabricParams& fabric) {
  return fabric.is_network() ? real(fabric.network.header_flits) / fabric.clock.gigahertz() : 0;
}

}  // namespace

double pipeline_ns(std::initializer_list<double> stages) {
  // This is the 8-norm. Only multiplications and square roots give the same bits on every machine.
  double sum = 0;
  for (const double stage : stages) {
    const double fourth = (stage * stage) * (stage * stage);
    sum += fourth * fourth;
  }
  return std::sqrt(std::sqrt(std::sqrt(sum)));
}

Footfall::Footfall(const View& view)
    : bytes(view.bytes()), run(run_within_shards(view)), span(bytes) {
  if (run == bytes) return;
  span = view.span().size;
  std::uint64_t stride = size_of(view.dtype()).count();
  for (std::size_t i = view.axes().size(); i-- > 0;) {
    const View::Axis& axis = view.axes()[i];
    if (axis.count > 1 && stride * axis.step > run.count())
      pitch = std::gcd(pitch, stride * axis.step);
    stride = i + 1 == view.axes().size() ? size_of(view.dtype(), view.tensor().shape[i]).count()
                                         : stride * view.tensor().shape[i];
  }
}

ShardsUnder::ShardsUnder(const View& tile) {
  const Shards::Form& form = tile.layout()->shards->form_of(tile);
  for (std::size_t i = 0; i < form.cuts.size(); ++i) {
    const std::vector<std::uint64_t>& starts = form.cuts[i];
    if (starts.size() == 1) continue;
    // A tile that is out of step with the shards is taken to start just before the second.
    View::Axis axis = tile.axes()[i];
    const std::uint64_t extent = tile.tensor().shape[i];
    const std::uint64_t length = axis.last() + 1 - axis.begin;
    const bool is_in_step = length % starts[1] == 0 || starts[1] % length == 0;
    axis.begin = is_in_step ? 0 : std::min(starts[1] - 1, extent - length);

    const std::vector<AxisSpan> spans = spans_of(axis, starts);
    const auto form_of = [&](const AxisSpan& span) {
      const std::uint64_t end = span.part + 1 < starts.size() ? starts[span.part + 1] : extent;
      return std::pair(span.axis, end - starts[span.part]);
    };
    double forms = 1;
    for (std::size_t j = 1; j < spans.size(); ++j)
      forms += form_of(spans[j]) != form_of(spans[j - 1]) ? 1 : 0;
    if (forms > 1) descriptors = pieces * forms;
    pieces *= real(spans.size());
  }
}

Bytes packed_run(const Config& config, const DmaParams& dma, const MemoryInfo& memory,
                 const Footfall& footfall) {
  if (memory.kind != MemoryKind::dram || !config.gathers_rows()) return footfall.run;
  const std::uint64_t rows =
      std::clamp<std::uint64_t>(dma.packet.count() / footfall.run.count(), 1, dma.packet_rows);
  return std::min(footfall.bytes, footfall.run * rows);
}

DmaTime time_dma(const DmaParams& dma, const FabricParams& fabric, Bytes bytes, Bytes run,
                 Time latency, bool is_serial, double lag_ns) {
  const double packets = bytes.real() / run.real() * beats(run, dma.packet).real();
  const Bytes packet{ceil_div(run.count(), beats(run, dma.packet).count())};
  const double cycle_ns = 1 / dma.clock.gigahertz();
  const double path_ns = beats(packet, dma.width).real() * cycle_ns;
  const double port_ns =
      beats(packet, fabric.width).real() / fabric.clock.gigahertz() + header_ns(fabric);
  // Each block on the way stores a whole packet before it forwards it.
  const double trip_ns =
      to_ns(latency + to_time(fabric.latency, fabric.clock) * 2) + path_ns + port_ns;

  double window = is_serial ? 1 : real(dma.outstanding);
  if (dma.buffer != 0_B) window = std::min(window, beats(dma.buffer, packet).real());
  // Packets are written in order, so the slowest one in flight holds up the rest.
  const double each_ns =
      std::max({path_ns, port_ns, (trip_ns + (window > 1 ? lag_ns : 0)) / window});
  const double startup_ns = to_ns(to_time(dma.startup, dma.clock));
  // The next descriptor starts up once the last packet of this one has been issued.
  const double issue_ns = std::max(packets * cycle_ns, (packets - window) * each_ns);
  const double pace_ns = packets > window ? each_ns : std::max(path_ns, port_ns);
  return {packets, std::max(startup_ns + issue_ns, packets * each_ns),
          startup_ns + trip_ns + (packets - 1) * pace_ns};
}

double receiving_ns(const CompileContext& context, Bytes bytes, const DmaTime& dma,
                    double receivers, double trees) {
  using Reservation = NetworkParams::Reservation;
  const FabricParams& fabric = context.config.fabric;
  double ns = bytes.real() / fabric.port_gb_s() + dma.packets * header_ns(fabric);
  if (receivers <= 1 || !fabric.is_network()) return ns;
  // Each receiver acknowledges each packet.
  ns = std::max(ns, dma.packets * receivers / fabric.clock.gigahertz());
  const noc::Grid& grid = *context.topology.grid();
  const double line = real(std::max(grid.columns(), grid.rows()));
  if (const Reservation mode = fabric.network.reservation; mode != Reservation::none) {
    // One sender has the tree at a time, and a series keeps it until all is acknowledged.
    const double reserving_ns =
        to_ns(to_time(fabric.network.reservation_latency, fabric.clock)) * line;
    const Time trip = context.distances->on_the_way_to(context.memories.l1_of(context.first_core));
    ns = mode == Reservation::packet ? ns + dma.packets * reserving_ns
                                     : std::max(ns, dma.busy_ns) + reserving_ns + to_ns(trip);
  }
  // Trees that are too large for one row or column all cross each other.
  if (receivers > line) return ns * trees;
  // If the cores' square has fewer rows than there are trees, several trees share each.
  return ns * std::max(1.0, std::sqrt(trees / receivers));
}

double memory_ns(const CompileContext& context, MemoryId id, const Footfall& footfall,
                 Company company) {
  const MemoryInfo& memory = context.memories[id];
  const double runs = footfall.runs();
  // A run that may start anywhere in an access reaches into one more, but for what all have in
  // common.
  const std::uint64_t access = memory.access_size.count();
  const std::uint64_t common = std::gcd(footfall.pitch, access);
  const double accessed = runs * real(round_up(footfall.run.count(), common) + access - common);
  const double carried =
      runs * real(round_up(footfall.run.count(), context.config.fabric.width.count()));

  // Runs whose pitch is in step with the channels fall into only some of them.
  const double spacing = real(std::gcd(footfall.pitch, memory.round.count()));
  const double own =
      std::min(1.0, std::max(footfall.run, memory.stripe).real() * company.side_by_side / spacing);
  // Moves of other rows drift apart, and then meet in a channel by chance.
  const double apart = std::max(1.0, company.all / company.side_by_side);
  const double channels = footfall.pitch == 0 ? 1 : own * apart / (1 + own * (apart - 1));

  double ns = accessed / (memory.peak_gb_s * channels);
  if (memory.kind == MemoryKind::dram) {
    const double gaps = footfall.span.real() / company.side_by_side - footfall.bytes.real();
    ns += context.dram_streams.opening_ns(runs, std::max(0.0, gaps));
  }
  return std::max(ns, carried / memory.ports_gb_s) / context.share_of_machine();
}

double prefetch_ns(const CompileContext& context, const Footfall& block) {
  const Bytes piece = std::min(prefetch_piece(context), block.bytes);
  const double engines = real(context.config.system_dma.count) * context.share_of_machine();
  return time_prefetch(context, piece, std::min(piece, block.run)).busy_ns * block.bytes.real() /
         piece.real() / engines;
}

double prefetch_gb_s(const CompileContext& context) {
  const Bytes piece = prefetch_piece(context);
  return piece.real() / prefetch_ns(context, Footfall(piece));
}

double prefetch_latency_ns(const CompileContext& context) {
  const Bytes packet = context.config.system_dma.dma.packet;
  return time_prefetch(context, packet, packet).alone_ns;
}

double supply_gb_s(const CompileContext& context, const View& view, double shards_in_use) {
  const MemoryInfo& memory = context.memories[view.memory()];
  if (view.is_sharded()) {
    return std::min(memory.peak_gb_s, context.config.fabric.port_gb_s()) *
           std::min(shards_in_use, real(view.layout()->shards->parts().size()));
  }
  return std::min(memory.peak_gb_s, memory.ports_gb_s) * context.share_of_machine();
}

}  // namespace millrace
