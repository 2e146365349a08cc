#include "sim/compile/tiling/tile_estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/core/engine_interval.hpp"
#include "models/dram/dram_params.hpp"
#include "sim/compile/shards/shard_copies.hpp"
#include "sim/compile/tiling/block_plan.hpp"

namespace millrace {

// What the moves of a plan ask of the machine, in nanoseconds unless a name says otherwise.
struct TileEstimator::Traffic {
  struct Memories {
    double dram = 0, on_chip = 0;

    double busiest() const { return std::max(dram, on_chip); }
  };

  // A core's first loads and its last store overlap no computation.
  struct Edge {
    double dma = 0, latency = 0;
    Memories memories;

    double alone() const { return dma + latency; }
    double among_all() const { return std::max(dma, memories.busiest()) + latency; }
  };

  double dma = 0;  // These three are of the busiest core.
  double received_bytes = 0;
  double stalls = 0;
  std::array<double, 2> receiving{};  // With several networks, two operands come side by side.
  Memories memories;
  Edge first, last;
  Edge early;                 // The first weights may be loaded during the operation before.
  double prefetch = 0;        // This is DRAM's time for what goes through L2.
  double first_prefetch = 0;  // The first tiles wait this long for it.
  double filling = 0;         // They cannot end before this much more has come.
  bool prefetches_early = false;
  double dram_bytes = 0, packets = 0;

  // An operand keeps DRAM busy for so long, in so many streams.
  void add_streams(double ns, double count) {
    streams_ns += ns;
    same_stream += ns * ns / count;
  }

  // This is one over the chance that two requests belong to the same stream.
  double streams() const { return same_stream == 0 ? 1 : streams_ns * streams_ns / same_stream; }

  double streams_ns = 0, same_stream = 0;
};

TileEstimator::TileEstimator(const TilingJob& job, const Worker& worker)
    : job_(job),
      worker_(worker),
      teams_(real(job.partition.boxes.size())),
      staging_room_(block_budget(job.context, job.nest()) * 2),
      tile_(job.nest().op().action()) {}

void TileEstimator::consider(const Shape& tile_size) {
  job_.nest().cut_largest(tile_size, tile_);
  trips_ = trips_of(job_.partition.largest, tile_size);
  depth_ = job_.nest().has_reduction() ? real(trips_.back()) : 1;
  tiles_ = real(elements_of(trips_)) / depth_;
  estimate_compute(tile_size);
  moves_.clear();
  for_each_view(tile_, [&](const View& view, bool /*writes*/) {
    const std::size_t operand = moves_.size();
    const bool stays = job_.partition.is_local[operand] || worker_.holds(view);
    moves_.push_back(stays ? Move{} : estimate_move(view, operand, tile_size));
  });
}

// A packet finds a busy L1 halfway through one request of the engine, with another waiting.
Time TileEstimator::l1_latency() const {
  const SramParams& l1 = worker_.params->l1;
  const double load = engine_bytes_ / l1.peak_gb_s() / std::max(compute_ns_ + fused_ns_, 1.0);
  const double wait_ps = 1.5 * real(words_per_interval(l1)) * l1.clock.period_ps() * load * load;
  return job_.context.memories[worker_.l1].idle_latency + Time{static_cast<std::uint64_t>(wait_ps)};
}

TileEstimator::Move TileEstimator::estimate_move(const View& view, std::size_t operand,
                                                 const Shape& tile_size) const {
  const CompileContext& context = job_.context;
  const MemoryInfo& memory = context.memories[view.memory()];
  Move move{Footfall(view)};
  move.room = worker_.aligned(move.footfall.bytes);
  for (std::size_t loop = 0; loop < tile_size.size(); ++loop) {
    if (trips_[loop] > 1 && job_.nest().depends_on(operand, loop))
      move.mean *= evenness(job_.partition.largest[loop], tile_size[loop], 1);
  }

  const Bytes run = packed_run(context.config, worker_.params->dma, memory, move.footfall);
  const auto time_from = [&](Time latency, bool is_serial, double lag_ns) {
    return time_dma(worker_.params->dma, context.config.fabric, move.footfall.bytes, run,
                    latency + l1_latency(), is_serial, lag_ns);
  };
  const bool is_dram = memory.kind == MemoryKind::dram;
  const bool blocks = &view == &tile_.output && is_dram && !job_.is_cached(operand) &&
                      context.config.dram->controller.partial_writes_block &&
                      !move.footfall.is_in(memory.access_size);
  const Time l2_latency =
      context.memories.l2() ? context.memories[*context.memories.l2()].idle_latency : Time{};
  // Packets are written in order, so one miss holds up the hits behind it.
  move.direct =
      time_from(memory.idle_latency + context.distances->on_the_way_to(view.memory()) +
                    (job_.is_cached(operand) ? l2_latency : Time{}),
                blocks, is_dram && !job_.is_cached(operand) ? context.dram_streams.lag_ns() : 0);
  if (is_dram && operand < 2 && context.memories.l2())
    move.staged =
        time_from(l2_latency + context.distances->on_the_way_to(*context.memories.l2()), false, 0);
  if (view.is_sharded()) {
    const ShardsUnder shards(view);
    const DmaParams& dma = worker_.params->dma;
    const bool staggers =
        shards.pieces >= 2 && staggers_shards(context.config, worker_.core, move.room);
    const double more_ns =
        (shards.descriptors - (staggers ? 0 : 1)) * to_ns(to_time(dma.startup, dma.clock));
    move.direct.busy_ns += more_ns;
    move.direct.alone_ns += more_ns;
    move.shards = shards.pieces;
  }
  return move;
}

void TileEstimator::estimate_compute(const Shape& tile_size) {
  const EngineModel& model = worker_.model();
  const Bytes sums = size_of(DataType::i32, tile_.output.elements());
  Work work = tile_.work();
  auto* const product = std::get_if<MatrixWork>(&work);
  if (product != nullptr) product->b_comes_by_port &= worker_.holds(tile_.inputs[1]);
  keeps_sums_ =
      depth_ > 1 && product != nullptr && job_.choices.keep_sums && sums <= model.room_for_sums();
  sums_ = spills_sums() && info(tile_.output.dtype()).bits < 32 ? worker_.aligned(sums) : 0_B;

  EngineCost cost = model.cost(work);
  scratch_ = worker_.aligned(cost.scratch);
  compute_ns_ = engine_ns(model, cost);
  engine_bytes_ = (cost.read + cost.written).real();
  if (depth_ > 1) {
    if (keeps_sums_) {
      product->keeps_sums = true;
      cost = model.cost(work);
    } else {
      cost = {cost.cycles, cost.read + sums, sums};
    }
    const double granules = evenness(job_.partition.largest.back(), tile_size.back(),
                                     product != nullptr ? model.granules().k : 1);
    compute_ns_ += engine_ns(model, cost) * (depth_ * granules - 1);
    engine_bytes_ += (cost.read + cost.written).real() * (depth_ * granules - 1);
  }
  if (worker_.fused_engine) {
    const EngineModel& fused = *worker_.params->engines[*worker_.fused_engine].model;
    cost = fused.cost(fused_part_of(tile_, worker_.own_steps).work());
    fused_ns_ = engine_ns(fused, cost);
    engine_bytes_ += (cost.read + cost.written).real();
  }
}

double TileEstimator::engine_ns(const EngineModel& model, const EngineCost& cost) const {
  return std::max(cost.cycles.real() / model.clock.gigahertz(),
                  (cost.read + cost.written).real() / worker_.params->l1.peak_gb_s());
}

// How often both operands must come into L2 on average, if a panel of one stays while the other
// passes.
double TileEstimator::least_passes() const {
  const std::array bytes{job_.nest().operand(0).bytes().real(),
                         job_.nest().operand(1).bytes().real()};
  double least = std::numeric_limits<double>::infinity();
  for (const std::size_t kept : {0, 1}) {
    const double room = staging_room_.real() - 2 * moves_[1 - kept].room.real() * depth_;
    // Each batch or group has its own part of both.
    double panel = bytes[kept];
    for (std::size_t loop = 0; loop < job_.nest().output_loops(); ++loop) {
      if (job_.nest().depends_on(0, loop) && job_.nest().depends_on(1, loop))
        panel /= real(trips_[loop]);
    }
    const double passes = std::ceil(panel / std::max(room, staging_room_.real() / 4 + 1));
    least = std::min(least, bytes[kept] + bytes[1 - kept] * passes);
  }
  return least / (bytes[0] + bytes[1]);
}

void TileEstimator::add_traffic(std::size_t operand, const PlanOutline& plan,
                                Traffic& traffic) const {
  const CompileContext& context = job_.context;
  const Move& move = moves_[operand];
  const View& view = job_.nest().operand(operand);
  const bool is_staged = plan.staged.has(operand);
  const bool is_stored = operand + 1 == moves_.size();
  const DmaTime& dma = is_staged ? move.staged : move.direct;
  const double cores = rounds_of(plan).cores * teams_;
  const bool is_blocked = has_blocks(plan);
  const double count = is_blocked ? moves_in_blocks(operand, plan) : moves_a_core(operand, plan);
  const double all =
      move.mean *
      (plan.in_waves || is_blocked
           ? count / rounds_of(plan).count * tiles_
           : std::max(loads_of(job_.nest(), operand, trips_, plan.tile.order) * teams_, cores));
  const bool multicasts = context.config.fabric.multicast && !is_stored;
  const Spread spread = spread_of(operand, plan);
  const double sent = multicasts ? share_sent(operand, plan, spread) : 1;

  const auto time_of = [&](MemoryId memory) {
    return memory_ns(context, memory, move.footfall, {spread.tiles, spread.side_by_side});
  };
  Traffic::Memories each;
  if (view.is_sharded()) {
    each.on_chip =
        move.footfall.bytes.real() * sent / supply_gb_s(context, view, move.shards * spread.tiles);
  } else if (is_staged || job_.is_cached(operand)) {
    each.on_chip = time_of(*context.memories.l2()) * sent;
  } else {
    (view.memory() == context.memories.dram() ? each.dram : each.on_chip) =
        time_of(view.memory()) * sent;
  }
  if (context.topology.grid() && !view.is_sharded()) {
    // Cores that share a tile stand in a row if the inner loop leaves that tile alone.
    const Shape& order = plan.tile.order;
    const bool is_of_row = !order.empty() && !job_.nest().depends_on(operand, order.back());
    const MemoryId memory = is_staged ? plan.staged.memory : view.memory();
    const double gb_s = sent < 1 ? context.networks->gb_s_for_trees(memory, is_of_row ? 0 : 1)
                                 : context.networks->gb_s(memory, is_stored);
    each.on_chip = std::max(each.on_chip,
                            move.footfall.bytes.real() * sent / gb_s / context.share_of_machine());
  }
  // A cache is asked for a tile by all who need it, but misses only once.
  if (job_.is_cached(operand)) each.dram = time_of(view.memory()) * spread.tiles / cores;
  if (plan.in_waves && operand < 2) {
    const double once_ns = view.bytes().real() / supply_gb_s(context, view);
    traffic.prefetch += once_ns;
    traffic.add_streams(once_ns, spread.tiles / spread.side_by_side);
  } else {
    traffic.memories.dram += each.dram * all;
    traffic.add_streams(each.dram * all, spread.tiles / spread.side_by_side);
  }

  traffic.memories.on_chip += each.on_chip * all;

  const bool is_early = operand == 1 && has_early_weights(job_.nest().op(), context.config);
  Traffic::Edge& edge = is_stored ? traffic.last : is_early ? traffic.early : traffic.first;
  const bool is_at_edge = is_stored || operand < tile_.inputs.size() || depth_ == 1;
  if (is_at_edge) {
    edge.dma += dma.busy_ns;
    edge.latency = std::max(edge.latency, dma.alone_ns - dma.busy_ns);
    edge.memories.dram += each.dram * cores;
    edge.memories.on_chip += each.on_chip * cores;
  }
  if (operand < tile_.inputs.size() && is_single(operand, plan))
    traffic.stalls += std::max(dma.alone_ns, each.busiest() * cores) * (count - 1);
  traffic.dma += dma.busy_ns * count * sent * (count > 1 ? move.mean : 1);
  traffic.received_bytes += is_stored ? 0 : move.footfall.bytes.real() * count * move.mean;
  if (!is_stored) {
    // The sender of a tile from several shards must first collect it, over the same links.
    const double crossings = context.topology.grid() && sent < 1 && move.shards > 1 ? 2 : 1;
    traffic.receiving[context.config.fabric.network_count() > 1 ? operand % 2 : 0] +=
        receiving_ns(context, move.footfall.bytes, dma, 1 / sent, spread.tiles) * crossings *
        count * move.mean;
  }
  // Each copy crosses a network by itself, which takes the host about three times as long.
  traffic.packets += dma.packets * all * (context.topology.grid() ? 3 : sent);
  // The host looks up about 16 lines in the time of a packet.
  if (job_.is_cached(operand))
    traffic.packets +=
        move.footfall.bytes.real() * all * sent / context.config.l2()->cache.line.real() / 16;
  if (is_staged) add_prefetch(operand, plan, spread, traffic);
  if (view.memory() == context.memories.dram()) {
    const bool comes_once = is_staged || job_.is_cached(operand);
    traffic.dram_bytes +=
        comes_once ? view.bytes().real() : move.footfall.bytes.real() * all * sent;
  }
}

void TileEstimator::add_prefetch(std::size_t operand, const PlanOutline& plan, Spread spread,
                                 Traffic& traffic) const {
  const CompileContext& context = job_.context;
  const View& view = job_.nest().operand(operand);
  const double bytes = view.bytes().real();
  const double gb_s = std::min(supply_gb_s(context, view), prefetch_gb_s(context));
  traffic.prefetch += bytes / gb_s;
  traffic.add_streams(bytes / gb_s, 1);
  traffic.memories.on_chip += bytes / context.memories[plan.staged.memory].peak_gb_s;
  traffic.packets += bytes / context.config.system_dma.dma.packet.real();
  if (operand == 1 && has_early_weights(job_.nest().op(), context.config)) {
    traffic.prefetches_early = true;
    return;
  }
  // A piece has whole rows of the block, so the first tiles wait for all that lies beside them.
  const double first =
      std::max(moves_[operand].footfall.span.real(), prefetch_piece(context).real()) *
      spread.tiles / spread.side_by_side;
  if (plan.blocks.size.empty()) {
    traffic.first_prefetch += std::min(first, bytes) / gb_s;
    return;
  }
  const double all = bytes_of_first_tiles(operand, plan, spread);
  const bool comes_in_steps = !job_.nest().runs_along_rows(operand, trips_.size() - 1);
  const double of_first_step = std::min(first, comes_in_steps ? all / depth_ : all);
  traffic.first_prefetch += of_first_step / gb_s;
  traffic.filling += (all - of_first_step) / gb_s;
}

// What must be in L2 before each core can end its first tile: whole rows of the block.
double TileEstimator::bytes_of_first_tiles(std::size_t operand, const PlanOutline& plan,
                                           Spread spread) const {
  const LoopNest& nest = job_.nest();
  double of_block = nest.operand(operand).bytes().real();
  double bands = 1;
  for (std::size_t loop = 0; loop < nest.output_loops(); ++loop) {
    if (!nest.depends_on(operand, loop)) continue;
    of_block *= real(plan.blocks.size[loop]) / real(nest.loops()[loop].extent);
    if (!nest.runs_along_rows(operand, loop))
      bands *= real(ceil_div(plan.blocks.size[loop], plan.tile.size[loop]));
  }
  return std::max(
      of_block * std::min(1.0, spread.tiles / spread.side_by_side / bands),
      moves_[operand].footfall.bytes.real() * depth_ * spread.tiles * moves_[operand].mean);
}

Estimate TileEstimator::estimate(const PlanOutline& plan) const {
  const CompileContext& context = job_.context;
  Traffic traffic;
  for (std::size_t operand = 0; operand < moves_.size(); ++operand) {
    if (moves_[operand].room != 0_B) add_traffic(operand, plan, traffic);
  }
  const Rounds rounds = rounds_of(plan);
  const double cores = rounds.cores * teams_;
  // A DMA engine is on one stream at a time.
  const double streams = std::min(traffic.streams(), cores + (plan.staged.operands.any() ? 1 : 0));
  const double slowdown = context.dram_streams.slowdown(streams / context.share_of_machine());
  for (Traffic::Memories* each : {&traffic.memories, &traffic.first.memories,
                                  &traffic.early.memories, &traffic.last.memories})
    each->dram *= slowdown;
  const double steps = rounds.count * depth_;
  const double tiles = rounds.count * mean_work(plan);
  const bool shares_engine = worker_.fused_engine == worker_.engine;
  const double step_ns = compute_ns_ / depth_;
  const double tail_ns = step_ns + fused_ns_ + traffic.last.among_all();

  // Between the first loads and the last step, all parts of the machine work side by side.
  const auto between = [](double all, double first, double last) {
    return std::max(0.0, all - first - last);
  };
  const auto& [first, early, last] = std::tie(traffic.first, traffic.early, traffic.last);
  const double dma =
      std::max(between(traffic.dma, first.dma + early.dma, last.dma),
               between(std::ranges::max(traffic.receiving), first.dma + early.dma, 0));
  const double dram =
      between(traffic.memories.dram, first.memories.dram + early.memories.dram, last.memories.dram);
  const double on_chip =
      between(traffic.memories.on_chip, first.memories.on_chip + early.memories.on_chip,
              last.memories.on_chip);
  const double middle_moves = pipeline_ns({dma, dram, on_chip});
  const double fused = between(fused_ns_ * tiles, fused_ns_, 0);
  const double engine = between(compute_ns_ * tiles, step_ns, 0) + (shares_engine ? fused : 0);
  const double l1 = (engine_bytes_ * tiles + traffic.received_bytes) * (1 - 1 / steps) /
                    worker_.params->l1.peak_gb_s();
  // A buffer is taken from the start of its load to the end of its step.
  const double in_series = std::max({dma, dram, on_chip}) + first.latency * (steps - 1) + engine;
  const double sets = real(plan.tile.buffer_sets);
  const double middle =
      sets == 1 ? in_series + (shares_engine ? 0 : fused)
                : std::max(in_series / sets,
                           pipeline_ns({dma, dram, on_chip, std::max(engine, l1) + traffic.stalls,
                                        fused > 0 ? fused + compute_ns_ - step_ns : 0}));
  double ns = first.among_all() + middle + tail_ns + plan.blocks.stall_ns;
  // The operation before may leave the first weights all the time that they need, or none, so half
  // counts. The next one's weights in turn need the DMA engine and the memories during this one.
  if (early.dma > 0) {
    ns = std::max(ns + std::max(early.dma, early.memories.busiest()) / 2,
                  early.among_all() + first.dma + middle_moves);
  }

  if (plan.staged.operands.all() && plan.blocks.size.empty()) traffic.prefetch *= least_passes();

  const double dram_ns =
      std::max(traffic.prefetch, plan.blocks.dram_ns) * slowdown + traffic.memories.dram;
  if (plan.staged.operands.any() || plan.in_waves) {
    if (traffic.first_prefetch > 0) ns += traffic.first_prefetch + prefetch_latency_ns(context);
    // With weights that arrive early, DRAM goes straight on to the next operation's.
    const double with_edges =
        dram_ns + (traffic.prefetches_early ? 0 : first.alone() + tail_ns - last.memories.dram);
    // If the first tiles wait for DRAM and the later ones do not, the two times add up.
    const double filling = traffic.filling * slowdown + dram / rounds.count;
    const double waiting =
        traffic.filling > 0 ? std::max(0.0, filling - middle * (depth_ - 1) / steps) : 0;
    ns = std::max(pipeline_ns({ns, with_edges}), ns + waiting);
  }

  const MemoryInfo* const memory =
      context.memories.dram() ? &context.memories[*context.memories.dram()] : nullptr;
  const double busiest = std::max(compute_ns_ * tiles + fused_ns_, fused_ns_ * tiles);
  return {.ns = ns,
          .least_ns = std::max(first.alone() + busiest + (job_.partition.sum ? 0 : last.alone()),
                               memory != nullptr ? context.dram_streams.with_refreshes(
                                                       traffic.dram_bytes / memory->peak_gb_s)
                                                 : 0),
          .tail_ns = tail_ns - step_ns,

          .host_work =
              traffic.packets + traffic.dram_bytes / (streams > 1 ? 256 : 1024) +
              cores * (8 * steps + engine_bytes_ * tiles / worker_.params->l1.stripe().real() / 32),
          .steps = steps,
          .mean_steps = tiles_ * depth_ / rounds.cores,
          .period = period_of(plan)};
}

}  // namespace millrace
