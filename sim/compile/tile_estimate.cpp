#include "sim/compile/tile_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "sim/compile/commands.hpp"

namespace millrace {
namespace {

// Among tilings that are about as fast, prefer the one that leaves the machine most slack.
constexpr double slack_weight = 0.05;

double real(std::uint64_t count) {
  return static_cast<double>(count);
}

}  // namespace

TileEstimator::TileEstimator(const CompileContext& context, const LoopNest& nest,
                             const Worker& worker)
    : context_(context), nest_(nest), worker_(worker), tile_(nest.op()) {}

void TileEstimator::consider(const Shape& tile_size) {
  nest_.cut_largest(tile_size, tile_);
  trips_ = nest_.trips(tile_size);
  layout_.offsets.clear();
  layout_.sums.reset();
  layout_.size = Bytes{};
  moves_.clear();
  const auto add_operand = [this](const View& view) {
    layout_.offsets.push_back(layout_.size);
    moves_.push_back(worker_.holds(view) ? Move{} : estimate_move(view));
    if (!worker_.holds(view)) layout_.size += worker_.aligned(view.bytes());
  };
  tile_.for_each_read(add_operand);
  add_operand(tile_.output);

  EngineCost cost = worker_.model().cost(work_of(tile_));
  if (nest_.has_reduction() && trips_.back() > 1) {
    const Bytes sums = size_of(DataType::i32, tile_.output.elements());
    cost.read += sums;
    cost.written += sums;
    if (info(tile_.output.dtype()).bits < 32) {
      layout_.sums = layout_.size;
      layout_.size += worker_.aligned(sums);
    }
  }
  layout_.size += cost.scratch;
  compute_ns_ = engine_ns(worker_.model(), cost);
  if (worker_.fused_engine) {
    const EngineModel& model = *worker_.params->engines[*worker_.fused_engine].model;
    fused_ns_ = engine_ns(model, model.cost(work_of(fused_part_of(tile_))));
  }
}

double TileEstimator::engine_ns(const EngineModel& model, const EngineCost& cost) const {
  return std::max(cost.cycles.real() / model.clock.gigahertz(),
                  (cost.read + cost.written).real() / worker_.params->l1.peak_gb_s());
}

TileEstimator::Move TileEstimator::estimate_move(const View& view) const {
  const MemoryInfo& memory = context_.memories[view.memory()];
  const FabricParams& fabric = context_.config.fabric;
  const DmaParams& dma = worker_.params->dma;
  const Bytes run = view.contiguous_run();
  const double runs = view.bytes().real() / run.real();
  const double packets = runs * beats(run, dma.packet).real();
  const double path_gb_s = std::min(dma.width.real() * dma.clock.gigahertz(), fabric.port_gb_s());

  Move move;
  move.latency_ns = to_ns(memory.idle_latency + to_time(fabric.latency, fabric.clock) * 2 +
                          context_.memories[worker_.l1].idle_latency);
  const double packet_ns =
      std::max(1 / dma.clock.gigahertz(), move.latency_ns / real(dma.outstanding));
  move.dma_ns = to_ns(to_time(dma.startup, dma.clock)) +
                std::max(packets * packet_ns, view.bytes().real() / path_gb_s);
  const double data_ns =
      runs * real(round_up(run.count(), memory.access_size.count())) / memory.peak_gb_s;
  // Runs that lie close together share their rows, and cost no more than the gaps between them.
  const double gaps_ns = (view.span().size - view.bytes()).real() / memory.peak_gb_s;
  move.memory_ns = data_ns + std::min(runs * to_ns(memory.run_overhead), gaps_ns);
  return move;
}

// An operand stays in L1 for as long as only loops that it does not depend on advance.
double TileEstimator::moves_of(std::size_t operand, const Shape& order) const {
  double moves = 1;
  double steps = 1;
  const auto enter = [&](std::size_t loop) {
    steps *= real(trips_[loop]);
    if (trips_[loop] > 1 && nest_.depends_on(operand, loop)) moves = steps;
  };
  for (const std::size_t loop : order) enter(loop);
  if (nest_.has_reduction()) enter(trips_.size() - 1);
  return moves;
}

double TileEstimator::total_ns(const Shape& order, std::size_t cores,
                               std::uint64_t buffer_sets) const {
  const double depth = nest_.has_reduction() ? real(trips_.back()) : 1;
  const double tiles = real(elements_of(trips_)) / depth;
  const double used = std::min(tiles, real(cores));
  const double rounds = std::ceil(tiles / used);

  double dma_ns = 0;
  double memory_ns = 0;
  double latency_ns = 0;
  for (std::size_t operand = 0; operand < moves_.size(); ++operand) {
    const double count = std::max(moves_of(operand, order), used);
    dma_ns += moves_[operand].dma_ns * std::ceil(count / used);
    memory_ns += moves_[operand].memory_ns * count;
    latency_ns = std::max(latency_ns, moves_[operand].latency_ns);
  }
  const double steps = rounds * depth;
  const std::array stages{std::max(dma_ns, memory_ns), compute_ns_ * steps, fused_ns_ * rounds};
  const double in_series = stages[0] + stages[1] + stages[2] + latency_ns * steps;
  if (buffer_sets == 1) return in_series;
  // The slowest stage sets the pace; the others show for about one step.
  const double slowest = std::ranges::max(stages);
  return slowest + (in_series - slowest) / steps + slack_weight * (in_series + memory_ns);
}

}  // namespace millrace
