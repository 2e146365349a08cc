#include "sim/compile/strips/layer_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "sim/compile/tiling/worker.hpp"
#include "sim/ir/loop_space.hpp"

namespace millrace {
namespace {

// Refreshes and turns between reading and writing leave about this share of DRAM's peak.
constexpr double usable_share_of_dram = 0.8;
// Finer tiles, or a second strip, hide the first loads and last stores but for about this share.
constexpr double edges_that_show = 0.4;

// The largest of so many parts of a box, when it is cut as evenly as its sides allow.
Shape largest_part(Shape box, std::uint64_t parts) {
  const std::uint64_t of_images = std::min(parts, box[batch_axis]);
  box[batch_axis] = ceil_div(box[batch_axis], of_images);
  parts = std::max<std::uint64_t>(parts / of_images, 1);
  Shape best = box;
  for (std::uint64_t down = 1; down * down <= parts; ++down) {
    for (const auto& [rows, columns] : {std::pair(parts / down, down), {down, parts / down}}) {
      Shape part = box;
      part[height_axis] = ceil_div(box[height_axis], rows);
      part[width_axis] = ceil_div(box[width_axis], columns);
      if (elements_of(part) < elements_of(best)) best = part;
    }
  }
  return best;
}

double ns_of(const EngineModel& model, const Work& work, const CoreParams& core) {
  const EngineCost cost = model.cost(work);
  return std::max(cost.cycles.real() / model.clock.gigahertz(),
                  (cost.read + cost.written).real() / core.l1.peak_gb_s());
}

}  // namespace

LayerEstimate::LayerEstimate(const Operation& op, const Choices& choices, const Config& config,
                             const MemoryMap& memories, const ChipRoom& room)
    : op_(op),
      config_(config),
      memories_(memories),
      core_(config.cores.data()),
      cores_(choices.cores == 0 ? room.cores()
                                : std::min<std::uint64_t>(choices.cores, room.cores())),
      buffers_(choices.buffers),
      may_stage_(memories.l2() && (config.has_cache() || (config.system_dma.count > 0 &&
                                                          choices.staging != Staging::off))) {
  if (const auto engine = op.is_compute() ? engine_for(config, op, choices) : std::nullopt) {
    core_ = &config.cores[engine->index];
    model_ = core_->engines[engine->engine].model.get();
    if (op.is_product() && !op.then.empty() && core_->engines[engine->engine].rules.steps.empty()) {
      const auto other = engine_for(config, Operation{fused_part_of(op)}, choices);
      if (other) of_steps_ = config.cores[other->index].engines[other->engine].model.get();
    }
  }
  const auto instances = static_cast<double>(room.instances());
  const MemoryInfo& near = memories[memories.l2().value_or(memories.l1_of(0))];
  const DmaParams& dma = core_->dma;
  dram_gb_s_ = memories[*memories.dram()].peak_gb_s * usable_share_of_dram / instances;
  on_chip_gb_s_ = memories.l2() ? std::min(near.peak_gb_s, 2 * near.ports_gb_s) / instances
                                : near.peak_gb_s * static_cast<double>(room.cores());
  port_gb_s_ = std::min(dma.width.real() * dma.clock.gigahertz(), config.fabric.port_gb_s());
  start_ns_ = to_ns(to_time(dma.startup, dma.clock));
}

std::vector<LayerEstimate::Operand> LayerEstimate::operands_of(
    const Operation& piece, const std::vector<Nearness>& places) const {
  std::vector<Operand> operands;
  for_each_view(piece, [&](const View& view, bool /*writes*/) {
    const bool is_kernel = piece.is(ops::conv) && &view == &piece.inputs[1];
    operands.push_back({view.bytes().real(), view.contiguous_run().real(),
                        (view.span().size - view.bytes()).real(), is_kernel,
                        !is_kernel && view.shape().size() > strip_axes, places[operands.size()]});
  });
  return operands;
}

// What an engine takes for one of so many parts, if it runs that in so many tiles.
double LayerEstimate::engine_ns(const Operation& piece, std::uint64_t pixel_parts,
                                std::uint64_t channel_parts, double tiles) const {
  Work work = piece.work();
  auto* const product = std::get_if<MatrixWork>(&work);
  const auto parts = static_cast<double>(pixel_parts * channel_parts);
  if (product == nullptr) return ns_of(*model_, work, *core_) / parts;
  const Shape tile = largest_part(piece.output.shape(), pixel_parts);
  product->height = tile[height_axis];
  product->width = tile[width_axis];
  product->m = tile[batch_axis] * product->height * product->width;
  product->input = Bytes{product->input.count() / pixel_parts};
  std::uint64_t& channels = product->batches > 1 ? product->batches : product->n;
  channels = ceil_div(channels, channel_parts);
  const double in_one_tile = ns_of(*model_, work, *core_);
  // Each further tile fills and drains the array once more.
  product->keeps_sums = true;
  return in_one_tile + (tiles - 1) * std::max(in_one_tile - ns_of(*model_, work, *core_), 0.0);
}

// The cores share out the output's channels in so many parts, and its pixels in as many as remain.
LayerEstimate::Times LayerEstimate::shared_out(const Operation& piece,
                                               const std::vector<Operand>& operands,
                                               std::uint64_t channel_parts, double staging) const {
  const std::uint64_t pixel_parts = cores_ / channel_parts;
  const auto cores = static_cast<double>(pixel_parts * channel_parts);
  const bool shares_input = piece.is(ops::conv) && piece.get<Window>().groups == 1;
  // Tensors in L1 may leave only a third of it to the tiles.
  const bool shares_l1 = std::ranges::count(operands, Nearness::in_place, &Operand::place) != 0;
  const double l1 = core_->l1.size.real() / (shares_l1 ? 3 : 1);
  double in_l1 = 0;
  for (const Operand& each : operands) {
    if (each.is_cut && each.place != Nearness::in_place) in_l1 += each.bytes / cores;
  }
  double tiles = std::max(std::ceil(in_l1 * static_cast<double>(buffers_) / l1), 1.0);
  if (piece.is_product() && model_ != nullptr) {
    // A tile with too few pixels to cover the shifting of its weights is cut along channels
    // instead.
    const double pixels = static_cast<double>(piece.output.elements()) /
                          static_cast<double>(piece.output.shape().back());
    const double fewest = 2 * static_cast<double>(model_->granules().k);
    tiles = std::min(tiles, std::ceil(pixels / static_cast<double>(pixel_parts) / fewest));
  }

  Times times;
  double on_chip_ns = 0;
  double port_ns = 0;
  const MemoryInfo& dram = memories_[*memories_.dram()];
  double latency_ns = 0;
  for (const Operand& each : operands) {
    if (each.place == Nearness::in_place) continue;
    const bool stays = each.bytes / static_cast<double>(channel_parts) <= l1 / 2;
    double loads = 1;
    if (!each.is_cut) loads = static_cast<double>(pixel_parts) * (stays ? 1 : tiles);
    if (&each == operands.data() && shares_input) loads = static_cast<double>(channel_parts);
    port_ns += each.bytes * loads / cores / port_gb_s_ + start_ns_ * (each.is_cut ? tiles : 1);
    double from_dram = each.place == Nearness::in_dram ? loads : 0;
    if (config_.fabric.multicast || (may_stage_ && each.bytes <= staging))
      from_dram = std::min(from_dram, 1.0);
    const double bursts = std::ceil(each.run / dram.access_size.real()) * dram.access_size.real();
    const double runs = each.bytes / each.run;
    // Runs that lie close together share DRAM's rows, and cost no more than the gaps between them.
    times.dram_ns +=
        from_dram * (runs * bursts / dram_gb_s_ +
                     std::min(runs * to_ns(dram.run_overhead), each.gaps / dram_gb_s_));
    if (from_dram < loads || config_.has_cache())
      on_chip_ns += each.bytes * (loads + from_dram) / on_chip_gb_s_;
    if (each.is_cut && each.place == Nearness::in_dram) latency_ns += to_ns(dram.idle_latency);
  }
  latency_ns += 4 * to_ns(to_time(config_.fabric.latency, config_.fabric.clock));
  times.moves_ns = std::max({times.dram_ns, on_chip_ns, port_ns});

  double steps_ns = 0;
  if (model_ != nullptr) times.engines_ns = engine_ns(piece, pixel_parts, channel_parts, tiles);
  if (of_steps_ != nullptr)
    steps_ns = ns_of(*of_steps_, fused_part_of(piece).work(), *core_) / cores;
  const double all_ns = times.engines_ns + steps_ns + times.moves_ns;
  times.engines_ns = buffers_ == 1 || of_steps_ == model_ ? times.engines_ns + steps_ns
                                                          : std::max(times.engines_ns, steps_ns);
  times.edges_ns = buffers_ == 1
                       ? latency_ns * tiles
                       : latency_ns + (all_ns - std::max(times.engines_ns, times.moves_ns)) / tiles;
  return times;
}

const LayerEstimate::Times& LayerEstimate::of(const StripSize& size,
                                              const std::vector<Nearness>& places, Bytes staging) {
  const auto [known, is_new] = known_.try_emplace({size, places, staging});
  Times& best = known->second;
  if (!is_new) return best;
  // A piece from the middle has its whole halo.
  Box box;
  for (std::size_t axis = 0; axis < strip_axes; ++axis) {
    const std::uint64_t begin = (op_.output.shape()[axis] - size[axis]) / 2;
    box[axis] = {begin, begin + size[axis]};
  }
  const Operation piece = piece_of(op_, box);
  const std::vector<Operand> operands = operands_of(piece, places);
  best = shared_out(piece, operands, 1, staging.real());
  for (std::uint64_t parts = 2; op_.is_product() && parts <= cores_; parts *= 2) {
    const Times times = shared_out(piece, operands, parts, staging.real());
    if (total_ns(times, Overlap::of_tiles) < total_ns(best, Overlap::of_tiles)) best = times;
  }
  return best;
}

LayerEstimate::Times LayerEstimate::of_copies(double count, double bytes, bool touch_dram) const {
  const double dram_ns = touch_dram ? bytes / dram_gb_s_ : 0;
  const double on_chip_ns =
      std::max(2 * bytes / on_chip_gb_s_, bytes / static_cast<double>(cores_) / port_gb_s_);
  return {.moves_ns = count * start_ns_ + std::max(dram_ns, on_chip_ns), .dram_ns = dram_ns};
}

double LayerEstimate::total_ns(const Times& times, Overlap overlap) const {
  if (buffers_ == 1) return times.engines_ns + times.moves_ns + times.edges_ns;
  const double busy_ns = std::max(times.engines_ns, times.moves_ns);
  double shown = overlap == Overlap::none ? 1 : edges_that_show;
  // Short edges disappear behind the other strip's work.
  if (overlap == Overlap::of_strips) shown *= std::min(times.edges_ns / busy_ns, 1.0);
  return busy_ns + times.edges_ns * shown;
}

}  // namespace millrace
