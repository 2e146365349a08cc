#include "sim/compile/strips/strip_search.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "sim/ir/loop_space.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_layers_together = 24;
// These keep the search, and the program that it makes, small.
constexpr std::uint64_t most_steps_of_an_axis = 1024;
constexpr double most_pieces_of_a_group = 1U << 15U;
// The engines never hide DRAM's time altogether. Strips may promise to be slower than whole layers
// by only this share of the time that they spare DRAM.
constexpr double dram_time_that_shows = 0.15;
// Tiles may read weights more often than the estimate has it, which would undo a smaller saving.
constexpr double least_share_spared = 1.0 / 3;
// Among those that are no slower, less traffic counts for more than a little less time.
constexpr double weight_of_dram_time = 1.5;
// Strips leave this part of their memory for the weights to be staged in.
constexpr std::uint64_t staging_share = 16;
// Shards are uneven and leave gaps, for which this part of the L1s is kept.
constexpr std::uint64_t uneven_share = 4;
// In a cache, what streams through would evict strips that took more than this part.
constexpr std::uint64_t share_of_a_cache = 2;

struct Cost {
  double total_ns = 0, dram_ns = 0;

  void add(Cost other, double times) {
    *this = {total_ns + other.total_ns * times, dram_ns + other.dram_ns * times};
  }
  double weighted() const { return total_ns + weight_of_dram_time * dram_ns; }
};

// The sizes to try along an axis, from the largest down, and their walks once those are asked for.
class AxisOptions {
 public:
  AxisOptions(const LayerGroup& group, std::size_t axis, std::uint64_t cores)
      : group_(group), axis_(axis) {
    const std::uint64_t extent = group.extent(axis);
    // The last layer ends this much later than the first, which must not take a step of its own.
    const std::uint64_t lag = std::ranges::max(least_to_begin(group, axis)) - 1;
    for (std::uint64_t steps = 1; steps <= std::min(extent, most_steps_of_an_axis);
         steps += 1 + steps / 12) {
      // A size that the cores can share equally is worth a try too.
      const std::uint64_t size = std::min(extent, ceil_div(extent + lag, steps));
      sizes_.insert(sizes_.end(), {size, std::min(extent, round_up(size, cores))});
    }
    if (extent <= most_steps_of_an_axis) sizes_.push_back(1);
    std::ranges::sort(sizes_, std::greater{});
    sizes_.erase(std::ranges::unique(sizes_).begin(), sizes_.end());
    walks_.resize(sizes_.size());
  }

  std::size_t count() const { return sizes_.size(); }
  std::uint64_t size(std::size_t i) const { return sizes_[i]; }
  const std::shared_ptr<const AxisWalk>& walk(std::size_t i) {
    if (!walks_[i]) walks_[i] = std::make_shared<AxisWalk>(group_, axis_, sizes_[i]);
    return walks_[i];
  }

 private:
  const LayerGroup& group_;
  std::size_t axis_;
  std::vector<std::uint64_t> sizes_;
  std::vector<std::shared_ptr<const AxisWalk>> walks_;
};

// So many pieces of a layer have about this size along an axis.
struct SizeCount {
  std::uint64_t size = 0, count = 0;
};

// The pieces of the size of the middle one, and the mean of the others.
std::array<SizeCount, 2> sizes_along(const AxisWalk& walk, std::size_t layer) {
  SizeCount usual{walk.made((walk.steps() - 1) / 2, layer).size()};
  SizeCount others;
  for (std::size_t step = 0; step < walk.steps(); ++step) {
    const std::uint64_t size = walk.made(step, layer).size();
    if (size == 0) continue;
    if (size == usual.size) {
      ++usual.count;
    } else {
      others = {others.size + size, others.count + 1};
    }
  }
  if (others.count != 0) others.size = ceil_div(others.size, others.count);
  return {usual, others};
}

class StripSearch {
 public:
  StripSearch(const Program& program, const UsesByTensor& uses, const PassContext& context,
              const MemoryMap& memories, const ChipRoom& room, std::size_t begin, std::size_t end)
      : program_(program), uses_(uses), memories_(memories), room_(room), begin_(begin) {
    for (std::size_t i = begin; i < end; ++i) {
      const Choices choices = context.options.of(program.ops[i]);
      estimates_.emplace_back(program.ops[i], choices, context.config, memories, room);
      pools_.push_back(room.pool_for_strips(choices));
      most_ways_.push_back(std::min<std::uint64_t>(choices.buffers, 2));
      wholes_.push_back(cost_of_whole(i - begin));
    }
    for (const auto& tensor : program.tensors) {
      const auto use = uses.find(tensor.get());
      if (is_intermediate(*tensor) && use != uses.end() && use->second.first < end &&
          use->second.last >= begin)
        temporaries_.push_back(tensor.get());
    }
  }

  // Finds the cheapest way to reach each operation from the first, by whole layers and by groups.
  std::vector<StripChoice> choose() {
    struct Way {
      double cost = std::numeric_limits<double>::infinity();
      std::optional<StripChoice> last;
    };
    std::vector<Way> ways(estimates_.size() + 1);
    ways[0].cost = 0;
    for (std::size_t first = 0; first < estimates_.size(); ++first) {
      if (const double cost = ways[first].cost + wholes_[first].weighted();
          cost <= ways[first + 1].cost) {
        ways[first + 1].cost = cost;
        ways[first + 1].last.reset();
      }
      LayerGroup group(program_.ops, uses_, begin_ + first);
      const std::size_t limit = std::min(estimates_.size(), first + most_layers_together);
      for (std::size_t end = first + 1; end <= limit && pools_[end - 1] != nullptr &&
                                        pools_[end - 1] == pools_[first] && group.grow();
           ++end) {
        std::optional<Rated> rated = best_for(group);
        if (!rated || ways[first].cost + rated->cost >= ways[end].cost) continue;
        ways[end].cost = ways[first].cost + rated->cost;
        ways[end].last.emplace(
            StripChoice{group, std::move(rated->plan), std::move(rated->kept_out)});
      }
    }
    std::vector<StripChoice> backwards;
    for (std::size_t end = estimates_.size(); end > 0;) {
      std::optional<StripChoice>& last = ways[end].last;
      end = last ? last->group.begin() - begin_ : end - 1;
      if (last) backwards.push_back(std::move(*last));
    }
    return {backwards.rbegin(), backwards.rend()};
  }

 private:
  using Overlap = LayerEstimate::Overlap;
  using Pool = ChipRoom::Pool;
  struct Rated {
    double cost;
    StripPlan plan;
    std::vector<const Tensor*> kept_out;
  };
  // What all plans of one group have in common.
  struct Setting {
    Bytes room, staging;
    std::vector<const Tensor*> kept_out;
    std::vector<std::vector<Nearness>> places;  // Each layer has those of its views.
    double cost_to_others = 0;
  };

  Nearness nearness_in(const Pool& pool) const {
    const bool is_own = memories_[pool.memory].kind == MemoryKind::l1 && !pool.is_sharded;
    return is_own ? Nearness::in_place : Nearness::on_chip;
  }

  Nearness nearness_of(const Tensor& tensor) const {
    if (const Pool* const pool = room_.pool_of(tensor)) return nearness_in(*pool);
    const std::optional<MemoryId> named = memories_.find(tensor.in);
    return named && named != memories_.dram() ? Nearness::on_chip : Nearness::in_dram;
  }

  Cost cost_of_whole(std::size_t layer) {
    const Operation& op = program_.ops[begin_ + layer];
    std::vector<Nearness> places;
    for_each_view(op, [&](const View& view, bool /*writes*/) {
      places.push_back(nearness_of(view.tensor().root()));
    });
    const Shape shape = op.output.shape();
    LayerEstimate& estimate = estimates_[layer];
    const LayerEstimate::Times& times =
        estimate.of({shape[0], shape[1], shape[2]}, places, MemoryMap::largest_memory);
    return {estimate.total_ns(times, Overlap::of_tiles), times.dram_ns};
  }

  // The group's other temporaries stay on chip only if they leave the strips half of the room.
  Setting setting_for(const LayerGroup& group) const {
    const Pool& pool = *pools_[group.begin() - begin_];
    Setting setting{.room = Bytes{pool.size.count() / (pool.is_cache ? share_of_a_cache : 1)}};
    std::vector<const Tensor*> neighbours;
    Bytes taken;
    for (const Tensor* tensor : temporaries_) {
      const Uses& uses = uses_.at(tensor);
      if (pool.is_cache || uses.first >= group.end() || uses.last < group.begin() ||
          tensor->size() > pool.size || group.find_inner(*tensor))
        continue;
      if (room_.is_spilled(*tensor)) setting.kept_out.push_back(tensor);
      if (room_.pool_of(*tensor) != &pool) continue;
      neighbours.push_back(tensor);
      taken += tensor->size();
    }
    if (taken * 2 <= setting.room) {
      setting.room -= taken;
    } else {
      setting.kept_out.insert(setting.kept_out.end(), neighbours.begin(), neighbours.end());
      setting.cost_to_others =
          estimates_[group.begin() - begin_].of_copies(0, taken.real(), true).dram_ns;
    }
    if (pool.is_sharded) {
      setting.room -= Bytes{pool.size.count() / uneven_share};
    } else if (nearness_in(pool) == Nearness::on_chip) {
      setting.staging = pool.is_cache ? setting.room : Bytes{pool.size.count() / staging_share};
      if (!pool.is_cache) setting.room -= setting.staging;
    }
    for (const LayerGroup::Layer& layer : group.layers()) {
      std::vector<Nearness>& places = setting.places.emplace_back();
      for_each_view(*layer.op, [&](const View& view, bool /*writes*/) {
        const Tensor& tensor = view.tensor().root();
        const bool is_kept_out = std::ranges::count(setting.kept_out, &tensor) != 0;
        places.push_back(group.find_inner(tensor) ? nearness_in(pool)
                         : is_kept_out            ? Nearness::in_dram
                                                  : nearness_of(tensor));
      });
    }
    return setting;
  }

  // What the copies of a layer's halos add to each of its pieces.
  LayerEstimate::Times halo_times(const LayerGroup& group, const StripPlan& plan,
                                  std::size_t layer) const {
    LayerEstimate::Times all;
    const Tensor& tensor = group.layers()[layer].op->output.tensor();
    const std::optional<std::size_t> inner = group.find_inner(tensor);
    if (!inner) return all;
    for (const std::size_t axis : {height_axis, width_axis}) {
      double bytes = dense_size(plan.halo_shape(group, *inner, layer, axis), tensor.dtype).real();
      if (bytes == 0) continue;
      if (axis == height_axis) bytes /= static_cast<double>(plan.walks[width_axis]->steps());
      const double copies = 2 - 2 / static_cast<double>(plan.walks[axis]->steps());
      const LayerEstimate::Times times = estimates_[group.begin() - begin_ + layer].of_copies(
          copies, copies * bytes, plan.spills_halos(axis));
      all.moves_ns += times.moves_ns;
      all.dram_ns += times.dram_ns;
    }
    return all;
  }

  Cost cost_of(const LayerGroup& group, const StripPlan& plan, const Setting& setting) {
    const Overlap overlap = plan.is_sharded ? Overlap::of_tiles
                            : plan.ways > 1 ? Overlap::of_strips
                                            : Overlap::none;
    Cost cost{setting.cost_to_others, setting.cost_to_others};
    for (std::size_t layer = 0; layer < group.layers().size(); ++layer) {
      LayerEstimate& estimate = estimates_[group.begin() - begin_ + layer];
      const LayerEstimate::Times halos = halo_times(group, plan, layer);
      const auto all_rows = sizes_along(*plan.walks[height_axis], layer);
      const auto all_columns = sizes_along(*plan.walks[width_axis], layer);
      for (const SizeCount images : sizes_along(*plan.walks[batch_axis], layer)) {
        for (const SizeCount rows : all_rows) {
          for (const SizeCount columns : all_columns) {
            const std::uint64_t count = images.count * rows.count * columns.count;
            if (count == 0) continue;
            LayerEstimate::Times times = estimate.of({images.size, rows.size, columns.size},
                                                     setting.places[layer], setting.staging);
            times.moves_ns += halos.moves_ns;
            times.dram_ns += halos.dram_ns;
            cost.add({estimate.total_ns(times, overlap), times.dram_ns},
                     static_cast<double>(count));
          }
        }
      }
    }
    return cost;
  }

  // It tries whole images, then for each width the tallest strips that fit.
  std::optional<Rated> best_for(const LayerGroup& group) {
    const auto is_spilled = [this](const auto& inner) { return room_.is_spilled(*inner.tensor); };
    if (std::ranges::none_of(group.inner(), is_spilled)) return std::nullopt;
    const Setting setting = setting_for(group);
    const Bytes alignment = memories_[pools_[group.begin() - begin_]->memory].alignment;
    AxisOptions images(group, batch_axis, 1);
    AxisOptions rows(group, height_axis, room_.cores());
    AxisOptions columns(group, width_axis, room_.cores());
    Cost whole;
    for (std::size_t i = group.begin(); i < group.end(); ++i) whole.add(wholes_[i - begin_], 1);
    std::optional<Rated> best;

    // Rates the largest few sizes along one axis that fit, and returns the first.
    const auto try_along = [&](StripPlan plan, std::size_t axis, AxisOptions& options) {
      constexpr std::size_t sizes_rated = 3;
      const auto is_too_large = [&](std::size_t i) {
        plan.walks[axis] = options.walk(i);
        return plan.room(group, alignment) > setting.room;
      };
      const auto all = std::views::iota(std::size_t{0}, options.count());
      const auto first =
          static_cast<std::size_t>(std::ranges::partition_point(all, is_too_large) - all.begin());
      for (std::size_t i = first; i < std::min(first + sizes_rated, options.count()); ++i) {
        if (is_too_large(i) || plan.strips() < 2 ||
            plan.strips() * static_cast<double>(group.layers().size()) > most_pieces_of_a_group)
          continue;
        Cost cost = cost_of(group, plan, setting);
        const double spared_ns = whole.dram_ns - cost.dram_ns;
        if (spared_ns <= least_share_spared * whole.dram_ns ||
            cost.total_ns > whole.total_ns + dram_time_that_shows * spared_ns)
          continue;
        if (!best || cost.weighted() < best->cost) best = {cost.weighted(), plan, setting.kept_out};
      }
      return first < options.count() ? options.size(first) : 0;
    };
    if (pools_[group.begin() - begin_]->is_sharded) {
      try_along({{images.walk(0), rows.walk(0), columns.walk(0)}, 1, true}, batch_axis, images);
      return best;
    }
    for (std::uint64_t ways = 1; ways <= most_ways_[group.begin() - begin_]; ++ways) {
      StripPlan plan{{images.walk(0), rows.walk(0), columns.walk(0)}, ways};
      if (try_along(plan, batch_axis, images) != 0) continue;
      plan.walks[batch_axis] = images.walk(images.count() - 1);
      for (std::size_t i = 0; i < columns.count(); ++i) {
        plan.walks[width_axis] = columns.walk(i);
        // Strips that are much taller than wide only have more halo.
        if (try_along(plan, height_axis, rows) > 2 * columns.size(i)) break;
      }
    }
    return best;
  }

  const Program& program_;
  const UsesByTensor& uses_;
  const MemoryMap& memories_;
  const ChipRoom& room_;
  std::size_t begin_;
  // These four have an entry for each operation from `begin_` on.
  std::vector<LayerEstimate> estimates_;
  std::vector<const Pool*> pools_;
  std::vector<std::uint64_t> most_ways_;
  std::vector<Cost> wholes_;
  std::vector<const Tensor*> temporaries_;  // These live while any of those operations runs.
};

}  // namespace

std::vector<StripChoice> choose_strips(const Program& program, const UsesByTensor& uses,
                                       const PassContext& context, const MemoryMap& memories,
                                       const ChipRoom& room, std::size_t begin, std::size_t end) {
  return StripSearch(program, uses, context, memories, room, begin, end).choose();
}

}  // namespace millrace
