#include "sim/compile/tiling/tile_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/dram/dram_params.hpp"

namespace millrace {
namespace {

// An operand that serves this many steps may make do with one buffer.
constexpr double seldom = 4;
// How likely it is that staged operands arrive ahead of time, so that DRAM is not the limit.
constexpr double staged_ahead = 0.25;
// What a packet counts for in the slack, so that long runs are preferred.
constexpr double cycles_for_a_packet = 8;

// The share of a memory's channels that the view's runs fall into.
double channel_share(const View& view, const MemoryInfo& memory, Bytes run) {
  std::uint64_t spacing = memory.round.count();
  for (std::size_t i = 0; i < view.axes().size() && spacing > 1; ++i) {
    const std::uint64_t pitch = view.tensor().stride(i).count() * view.axes()[i].step;
    if (view.axes()[i].count > 1 && pitch > run.count()) spacing = std::gcd(spacing, pitch);
  }
  return std::min(1.0, std::max(run, memory.stripe).real() / real(spacing));
}

}  // namespace

TileEstimator::TileEstimator(const TilingJob& job, const Worker& worker)
    : job_(job), worker_(worker), tile_(job.nest.op().action()) {
  for (const std::size_t operand : {0, 1}) {
    if (!job.staged.has(operand)) continue;
    const View& view = job.nest.operand(operand);
    staging_ns_ += view.bytes().real() / job.context.memories[view.memory()].peak_gb_s;
  }
}

void TileEstimator::consider(const Shape& tile_size, std::size_t cores) {
  job_.nest.cut_largest(tile_size, tile_);
  trips_ = job_.nest.trips(tile_size);
  depth_ = job_.nest.has_reduction() ? real(trips_.back()) : 1;
  const double tiles = real(elements_of(trips_)) / depth_;
  cores_used_ = std::min(tiles, real(cores));
  rounds_ = std::ceil(tiles / cores_used_);

  moves_.clear();
  const auto add_operand = [this](const View& view) {
    const MemoryId memory = job_.staged.has(moves_.size()) ? job_.staged.memory : view.memory();
    moves_.push_back(worker_.holds(view) ? Move{}
                                         : estimate_move(view, job_.context.memories[memory]));
  };
  tile_.for_each_read(add_operand);
  add_operand(tile_.output);
  estimate_compute(tile_size);
}

void TileEstimator::estimate_compute(const Shape& tile_size) {
  const EngineModel& model = worker_.model();
  const Bytes sums = size_of(DataType::i32, tile_.output.elements());
  Work work = tile_.work();
  auto* const product = std::get_if<MatrixWork>(&work);
  if (product != nullptr) product->b_comes_by_port &= worker_.holds(tile_.inputs[1]);
  keeps_sums_ =
      depth_ > 1 && product != nullptr && job_.choices.keep_sums && sums <= model.room_for_sums();
  const bool spills_sums = depth_ > 1 && !keeps_sums_;
  sums_ = spills_sums && info(tile_.output.dtype()).bits < 32 ? worker_.aligned(sums) : 0_B;

  EngineCost cost = model.cost(work);
  scratch_ = worker_.aligned(cost.scratch);
  if (spills_sums) cost.read += sums * 2;
  compute_ns_ = engine_ns(model, cost) * (keeps_sums_ ? 1 : depth_);
  if (keeps_sums_) {
    // The last step of a reduction may be shorter than the others.
    const double steps = real(job_.nest.loops().back().extent) / real(tile_size.back());
    const double granule = real(model.granules().k) / real(product->k);
    product->keeps_sums = true;
    compute_ns_ += engine_ns(model, model.cost(work)) * (std::min(depth_, steps + granule / 2) - 1);
  }
  if (worker_.fused_engine) {
    const EngineModel& fused = *worker_.params->engines[*worker_.fused_engine].model;
    fused_ns_ = engine_ns(fused, fused.cost(fused_part_of(tile_, worker_.own_steps).work()));
  }
}

double TileEstimator::engine_ns(const EngineModel& model, const EngineCost& cost) const {
  return std::max(cost.cycles.real() / model.clock.gigahertz(),
                  (cost.read + cost.written).real() / worker_.params->l1.peak_gb_s());
}

TileEstimator::Move TileEstimator::estimate_move(const View& view, const MemoryInfo& memory) const {
  const FabricParams& fabric = job_.context.config.fabric;
  const DmaParams& dma = worker_.params->dma;
  const Bytes run = view.contiguous_run();
  const double bytes = view.bytes().real();
  const double runs = bytes / run.real();
  const double packets = runs * beats(run, dma.packet).real();
  const double path_gb_s = std::min(dma.width.real() * dma.clock.gigahertz(), fabric.port_gb_s());

  Move move{.room = worker_.aligned(view.bytes()),
            .packets = packets,
            .is_dram = memory.kind == MemoryKind::dram};
  move.latency_ns = to_ns(memory.idle_latency + to_time(fabric.latency, fabric.clock) * 2 +
                          job_.context.memories[worker_.l1].idle_latency);
  const bool blocks = &view == &tile_.output && move.is_dram &&
                      job_.context.config.dram->controller.partial_writes_block &&
                      run.count() % memory.access_size.count() != 0;
  const double packet_ns =
      std::max(1 / dma.clock.gigahertz(), move.latency_ns / (blocks ? 1 : real(dma.outstanding)));
  move.dma_ns =
      to_ns(to_time(dma.startup, dma.clock)) + std::max(packets * packet_ns, bytes / path_gb_s);
  const auto in_whole = [&](Bytes unit) {
    return runs * real(round_up(run.count(), unit.count()));
  };
  const double data_ns =
      std::max(in_whole(memory.access_size) / (memory.peak_gb_s * channel_share(view, memory, run)),
               in_whole(fabric.width) / memory.ports_gb_s);
  // Runs that lie close together share their rows, and cost no more than the gaps between them.
  const double gaps_ns = (view.span().size.real() - bytes) / memory.peak_gb_s;
  move.memory_ns = data_ns + std::min(runs * to_ns(memory.run_overhead), gaps_ns);
  return move;
}

// An operand stays in L1 for as long as only loops that it does not depend on advance.
double TileEstimator::moves_of(std::size_t operand, const Shape& order) const {
  double moves = 1;
  double steps = 1;
  const auto enter = [&](std::size_t loop) {
    steps *= real(trips_[loop]);
    if (trips_[loop] > 1 && job_.nest.depends_on(operand, loop)) moves = steps;
  };
  for (const std::size_t loop : order) enter(loop);
  if (job_.nest.has_reduction()) enter(trips_.size() - 1);
  return std::max(moves, cores_used_);
}

double TileEstimator::moves_a_core(std::size_t operand, const Shape& order) const {
  return std::ceil(moves_of(operand, order) / cores_used_);
}

bool TileEstimator::is_single(std::size_t operand, const TileShape& shape) const {
  // While the engine keeps the sums, the last tile's result has time to leave.
  if (keeps_sums_ && operand >= tile_.inputs.size()) return true;
  const double moves = moves_a_core(operand, shape.order);
  return moves == 1 ||
         (shape.is_lean && operand < tile_.inputs.size() && moves * seldom <= rounds_ * depth_);
}

Bytes TileEstimator::room_needed(const TileShape& shape) const {
  Bytes room = scratch_ + sums_ * (rounds_ == 1 ? 1 : shape.buffer_sets);
  for (std::size_t operand = 0; operand < moves_.size(); ++operand) {
    room += moves_[operand].room * (is_single(operand, shape) ? 1 : shape.buffer_sets);
  }
  return room;
}

Bytes TileEstimator::staging_needed() const {
  Bytes room;
  for (const std::size_t operand : {0, 1}) {
    if (job_.staged.has(operand)) room += moves_[operand].room * trips_.back();
  }
  return room;
}

BufferLayout TileEstimator::layout(const TileShape& shape) const {
  Bytes all = scratch_ + sums_;
  for (const Move& move : moves_) all += move.room;
  const bool is_roomy = all <= worker_.set_size(shape.buffer_sets);

  BufferLayout layout{.keeps_sums = keeps_sums_};
  const auto place = [&](Bytes size, bool may_be_single) {
    const bool single = may_be_single && !is_roomy;
    Bytes& end = single ? layout.singles : layout.set;
    end += size;
    return BufferLayout::Place{end - size, single};
  };
  for (std::size_t operand = 0; operand < moves_.size(); ++operand) {
    layout.operands.push_back(place(moves_[operand].room, is_single(operand, shape)));
  }
  if (sums_ != 0_B) layout.sums = place(sums_, rounds_ == 1);
  place(scratch_, true);
  return layout;
}

double TileEstimator::memory_ns(const Shape& order, std::size_t operand) const {
  return moves_[operand].memory_ns * moves_of(operand, order);
}

double TileEstimator::memory_ns(const Shape& order) const {
  std::array<double, 2> sums{};
  for (std::size_t operand = 0; operand < moves_.size(); ++operand) {
    sums[moves_[operand].is_dram ? 1 : 0] += memory_ns(order, operand);
  }
  return std::ranges::max(sums);
}

double TileEstimator::total_ns(const TileShape& shape) const {
  const double steps = rounds_ * depth_;
  double dma_ns = 0;
  double latency_ns = 0;
  double stall_ns = 0;
  double packets = 0;
  double first_and_last_ns = 0;
  for (std::size_t operand = 0; operand < moves_.size(); ++operand) {
    const Move& move = moves_[operand];
    const double count = moves_a_core(operand, shape.order);
    const double move_ns = std::max(move.dma_ns, move.memory_ns * cores_used_);
    dma_ns += move.dma_ns * count;
    packets += move.packets * count;
    latency_ns = std::max(latency_ns, move.latency_ns);
    first_and_last_ns += move_ns;
    if (operand < tile_.inputs.size() && is_single(operand, shape))
      stall_ns += move_ns * (count - 1);
  }
  const double memory = memory_ns(shape.order);
  const bool shares_engine = worker_.fused_engine == worker_.engine;
  const std::array stages{std::max(dma_ns, memory),
                          (compute_ns_ + (shares_engine ? fused_ns_ : 0)) * rounds_,
                          shares_engine ? 0 : fused_ns_ * rounds_};
  const double in_series = stages[0] + stages[1] + stages[2] + latency_ns * steps;
  if (shape.buffer_sets == 1) return in_series;
  // The slowest stage sets the pace; the others show for their part of one step or tile.
  const std::array exposed{first_and_last_ns, compute_ns_ / depth_, fused_ns_};
  const auto slowest = static_cast<std::size_t>(std::ranges::max_element(stages) - stages.begin());
  const double edges = exposed[0] + exposed[1] + exposed[2] - exposed[slowest] + 2 * latency_ns;
  const double issue_ns = packets * cycles_for_a_packet / worker_.params->dma.clock.gigahertz();
  const double on_chip = stages[slowest] + edges + stall_ns;
  return std::max(on_chip, std::lerp(staging_ns_, on_chip, staged_ahead)) +
         slack_weight * (in_series + memory + issue_ns);
}

}  // namespace millrace
