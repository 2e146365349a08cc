#include "sim/compile/shards/shard_choice.hpp"

#include <algorithm>
#include <numeric>

#include "sim/compile/tiling/loop_nest.hpp"
#include "sim/compile/tiling/move_estimate.hpp"
#include "sim/compile/tiling/worker.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

const EngineModel* model_for(const CompileContext& context, const Operation& op) {
  const std::optional<Unit> engine =
      op.is_compute() ? engine_for(context.config, op, context.options.of(op)) : std::nullopt;
  return engine ? context.config.cores[engine->index].engines[engine->engine].model.get() : nullptr;
}

// Shards that start at multiples of the array's width keep it full. With fewer columns than that
// for each core, they are at least whole words of L1.
std::uint64_t column_unit(const CompileContext& context, const EngineModel* model,
                          const Tensor& tensor, std::uint64_t columns) {
  const std::uint64_t granule = model != nullptr ? model->granules().n : 1;
  if (granule > 1 && columns >= granule) return granule;
  const Bytes word = context.memories[context.memories.l1_of(context.first_core)].alignment;
  return std::bit_floor(
      std::clamp<std::uint64_t>(word.count() * 8 / info(tensor.dtype).bits / 4, 1, columns));
}

// Tries every way to use all cores, and keeps the one whose busiest core is done first.
class CutSearch {
 public:
  CutSearch(const CompileContext& context, const Operation& maker, const Shape& units,
            bool has_halos)
      : context_(context),
        core_(context.config.cores[context.first_core]),
        result_(maker.output),
        root_(result_.tensor().root()),
        units_(units),
        has_halos_(has_halos),
        model_(model_for(context, maker)),
        cuts_(units.size(), {0}),
        part_(maker.action()) {
    if (model_ != nullptr && maker.kind->loops != nullptr) nest_.emplace(maker);
  }

  Cuts run(std::uint64_t cores) {
    best_ = cuts_;
    descend(0, cores);
    return best_;
  }

 private:
  // Outer dimensions get their parts first, so of equal cuts the one with the longest runs wins.
  void descend(std::size_t dimension, std::uint64_t cores) {
    if (dimension == cuts_.size()) {
      if (const double ns = rate(); ns < best_ns_) std::tie(best_, best_ns_) = std::pair(cuts_, ns);
      return;
    }
    const std::uint64_t extent = root_.shape[dimension];
    std::uint64_t last = 0;
    for (std::uint64_t others = 1; others <= cores; others = cores / (cores / others) + 1) {
      const std::uint64_t unit = unit_of(dimension, cores / others);
      const std::uint64_t count = ceil_div(extent, unit);
      // More parts than these would leave the largest as large.
      const std::uint64_t parts = ceil_div(count, ceil_div(count, cores / others));
      if (std::exchange(last, parts) == parts) continue;
      cuts_[dimension] = even_starts(extent, parts, unit);
      descend(dimension + 1, cores / parts);
    }
  }

  std::uint64_t unit_of(std::size_t dimension, std::uint64_t parts) const {
    const std::uint64_t extent = root_.shape[dimension];
    if (units_[dimension] == 0) return extent;
    if (dimension + 1 < units_.size()) return units_[dimension];
    return std::lcm(units_[dimension],
                    column_unit(context_, model_, root_, ceil_div(extent, parts)));
  }

  double rate() {
    const Cuts cuts = *reshaped_cuts(root_.shape, cuts_, result_.tensor().shape);
    Tile own;
    std::size_t shard = 0;
    double owners = 1;
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      const std::vector<AxisSpan> spans = spans_of(result_.axes()[i], cuts[i]);
      // Of the longest it takes the last, which has a halo on more sides than the first.
      const AxisSpan span = std::ranges::max(spans | std::views::reverse, {},
                                             [](const AxisSpan& each) { return each.axis.count; });
      shard = shard * cuts[i].size() + span.part;
      owners *= real(spans.size());
      if (span.axis.dropped) continue;
      own.begin.push_back(span.first);
      own.size.push_back(span.axis.count);
    }
    const Bytes bytes = dense_size(own.size, root_.dtype);
    if (!nest_) return in_ns(bytes, bytes) + gathering_ns(bytes);
    const std::optional<Tile> box = nest_->box_of_output(own);
    if (!box) return std::numeric_limits<double>::max();
    return making_ns(*box, shard, owners) + gathering_ns(bytes);
  }

  double making_ns(const Tile& box, std::size_t shard, double owners) {
    nest_->cut(box, part_);
    double loads_ns = 0;
    double memory_ns = 0;
    std::size_t operand = 0;
    part_.for_each_read([&](const View& view) {
      const Bytes whole = nest_->operand(operand++).bytes();
      // The result will start in the same core as an input whose shards it follows.
      if (view.is_sharded() && whole_piece_in(view, view.memory() + shard)) return;
      loads_ns += in_ns(view.bytes(), run_within_shards(view));
      if (view.is_sharded()) loads_ns += (ShardsUnder(view).descriptors - 1) * startup_ns();
      const double read =
          context_.config.fabric.multicast ? whole.real() : view.bytes().real() * owners;
      memory_ns += read / supply_gb_s(context_, view);
    });
    const double engine_ns = model_->cost(part_.work()).cycles.real() / model_->clock.gigahertz();
    return pipeline_ns({engine_ns, loads_ns * (is_askew(owners) ? 2 : 1), memory_ns});
  }

  // Whether cores that need the same tile would stand across the grid's rows and columns. Their
  // multicasts then share links.
  bool is_askew(double owners) const {
    const std::size_t abreast = cuts_.back().size();
    const std::size_t row = context_.distances->cores_in_a_row();
    return context_.topology.grid() && context_.config.fabric.multicast &&
           owners > real(std::max(row, abreast)) && row % abreast != 0 && abreast % row != 0;
  }

  // Whoever reads whole rows of the result must collect them from the shards of a row. One that
  // needs halos has a piece on either side, along each side of the image that is cut.
  double gathering_ns(Bytes shard) const {
    double pieces = 1;
    for (const std::size_t side : {height_axis, width_axis}) {
      if (has_halos_) pieces *= real(std::min<std::size_t>(cuts_[side].size(), 3));
    }
    const std::vector<std::uint64_t>& starts = cuts_.back();
    const double rows_ns =
        starts.size() == 1 ? 0
                           : in_ns(shard * (starts.size() - 1), size_of(root_.dtype, starts[1]));
    return rows_ns + (pieces - 1) * startup_ns();
  }

  double startup_ns() const { return to_ns(to_time(core_.dma.startup, core_.dma.clock)); }

  double in_ns(Bytes bytes, Bytes run) const {
    const MemoryId l1 = context_.memories.l1_of(context_.first_core);
    const Time latency =
        context_.memories[l1].idle_latency * 2 + context_.distances->on_the_way_to(l1);
    return time_dma(core_.dma, context_.config.fabric, bytes, run, latency).busy_ns;
  }

  const CompileContext& context_;
  const CoreParams& core_;
  const View& result_;
  const Tensor& root_;
  const Shape& units_;
  bool has_halos_;
  const EngineModel* model_;
  std::optional<LoopNest> nest_;
  Cuts cuts_, best_;
  double best_ns_ = std::numeric_limits<double>::infinity();
  Action part_;
};

}  // namespace

Cuts choose_result_cuts(const CompileContext& context, const Operation& maker, const Shape& units,
                        std::span<const Operation> later) {
  const bool has_halos = std::ranges::any_of(later, [&](const Operation& op) {
    return op.has_window() && &op.inputs[0].tensor() == &maker.output.tensor().root() &&
           std::ranges::max(op.get<Window>().kernel) > 1;
  });
  const std::uint64_t most = maker.is_compute() ? context.options.of(maker).cores : 0;
  return CutSearch(context, maker, units, has_halos)
      .run(most == 0 ? context.cores : std::min<std::uint64_t>(most, context.cores));
}

std::size_t choose_first_core(const CompileContext& context, const Operation* maker,
                              std::size_t shards) {
  if (shards >= context.cores) return context.first_core;
  std::vector<double> costs(context.config.cores.size());
  std::vector<View> followed;
  if (maker == nullptr) {
    for (std::size_t core = context.first_core; core < context.first_core + context.cores; ++core) {
      std::ranges::transform(costs, context.distances->to(context.memories.l1_of(core)),
                             costs.begin(), std::plus{});
    }
  } else {
    maker->for_each_read([&](const View& view) {
      if (view.is_sharded() && view.layout()->shards->parts().size() == shards)
        return followed.push_back(view);
      context.distances->add_cost_of(view, costs);
    });
  }
  const auto cost_from = [&](std::size_t first) {
    double sum = 0;
    for (std::size_t shard = 0; shard < shards; ++shard) {
      sum += costs[first + shard];
      for (const View& view : followed)
        sum += view.bytes().real() * context.distances->to(view.memory() + shard)[first + shard];
    }
    return sum;
  };
  // Many shards start with a row of the grid, so that their own rows and columns stay straight.
  const std::size_t row = context.distances->cores_in_a_row();
  std::size_t best = context.first_core;
  double least = cost_from(best);
  for (std::size_t first = best + 1; first + shards <= context.first_core + context.cores;
       ++first) {
    if (first % row != 0 && first % row + shards > row) continue;
    // Equal costs may differ in their rounding.
    if (const double cost = cost_from(first); cost < least * (1 - 1e-9))
      std::tie(best, least) = std::pair(first, cost);
  }
  return best;
}

Cuts choose_weight_cuts(const CompileContext& context, const Operation& reader, const View& weights,
                        const Shape& units) {
  const Tensor& root = weights.tensor().root();
  const bool has_outputs_last = reader.is(ops::matmul) && !reader.get<MatmulForm>().transposes_b;
  const std::size_t dimension = has_outputs_last ? units.size() - 1 : 0;
  Cuts cuts(units.size(), {0});
  if (units[dimension] == 0) return cuts;
  // A shard that is smaller than a packet would only make more requests.
  const std::uint64_t extent = root.shape[dimension];
  const std::uint64_t most = std::min<std::uint64_t>(
      context.cores,
      beats(root.size(), context.config.cores[context.first_core].dma.packet).count());
  const std::uint64_t unit =
      std::lcm(units[dimension],
               column_unit(context, model_for(context, reader), root, ceil_div(extent, most)));
  cuts[dimension] = even_starts(extent, std::min(most, ceil_div(extent, unit)), unit);
  return cuts;
}

}  // namespace millrace
