#include "sim/compile/tiling/loop_nest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace millrace {
namespace {

bool needs_whole_rows(const Action& action) {
  return action.is(VectorForm::rowwise) ||
         std::ranges::any_of(action.then, [](const FusedStep& step) {
           return step.function->form == VectorForm::rowwise;
         });
}

// The first group, and the number of groups, that `length` positions from `first` on fall into.
std::pair<std::uint64_t, std::uint64_t> groups_under(std::uint64_t first, std::uint64_t length,
                                                     std::uint64_t groups, std::uint64_t extent) {
  const auto group_of = [&](std::uint64_t position) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(position) * groups / extent);
  };
  return {group_of(first), group_of(first + length - 1) - group_of(first) + 1};
}

// The most groups that a tile of this length falls into, wherever it starts.
std::uint64_t most_groups_under(std::uint64_t length, std::uint64_t groups, std::uint64_t extent) {
  return scale_up(length - 1, groups, extent) + 1;
}

}  // namespace

LoopNest::LoopNest(Operation op) : op_(std::move(op)), space_(op_.kind->loops(op_)) {
  op_.for_each_read([&](const View& view) {
    const std::size_t index = operands_.size();
    add_operand(view, index < space_.inputs.size() ? space_.inputs[index]
                                                   : broadcast_maps(view.shape(), space_.output));
  });
  add_operand(op_.output, space_.output);
  if (needs_whole_rows(op_) && !space_.output.empty()) {
    for (const LoopSpace::Term term : space_.output.back().terms)
      space_.loops[term.loop].alignment = space_.loops[term.loop].extent;
  }
  const auto groups = std::ranges::find(loops(), LoopName::groups, &Loop::name);
  if (groups != loops().end()) group_loop_ = groups - loops().begin();
}

void LoopNest::add_operand(const View& view, const LoopSpace::AxisMaps& axes) {
  Operand& operand = operands_.emplace_back(Operand{view, view.shape(), axes});
  for (const LoopSpace::AxisMap& axis : axes) {
    for (const LoopSpace::Term term : axis.terms) operand.loops.set(term.loop);
  }
  if (!view.tensor().is_packed()) return;
  // Tiles of 2- and 4-bit elements must start on a byte.
  const std::uint64_t per_byte = 8 / info(view.dtype()).bits;
  for (const LoopSpace::Term term : axes.back().terms) {
    std::uint64_t& alignment = space_.loops[term.loop].alignment;
    alignment = std::max(alignment, per_byte / std::gcd(per_byte, term.step));
  }
}

Shape LoopNest::extents() const {
  Shape shape;
  for (const Loop& loop : loops()) shape.push_back(loop.extent);
  return shape;
}

Shape trips_of(const Shape& extents, const Shape& tile_size) {
  Shape trips;
  for (std::size_t i = 0; i < extents.size(); ++i)
    trips.push_back(ceil_div(extents[i], tile_size[i]));
  return trips;
}

Tile LoopNest::tile_at(const Tile& box, const Shape& tile_size, const Shape& order,
                       std::uint64_t index) const {
  return tile_at(box, trips_of(box.size, tile_size), tile_size, order, index);
}

Tile LoopNest::tile_at(const Tile& box, const Shape& trips, const Shape& unit, const Shape& order,
                       std::uint64_t index) const {
  Tile tile = box;
  for (std::size_t i = loops().size(); i-- > 0;) {
    const std::size_t loop = i < order.size() ? order[i] : i;
    if (trips[loop] == 1) continue;
    const auto start = [&](std::uint64_t piece) {
      return even_start(box.size[loop], trips[loop], unit[loop], piece);
    };
    const std::uint64_t offset = start(index % trips[loop]);
    tile.begin[loop] += offset;
    tile.size[loop] = start(index % trips[loop] + 1) - offset;
    index /= trips[loop];
  }
  return tile;
}

std::optional<Tile> LoopNest::box_of_output(const Tile& part) const {
  Tile box = whole();
  for (std::size_t i = 0; i < space_.output.size(); ++i) {
    // Of two loops over one axis, the outer one is cut unless it has nothing to cut.
    const auto& terms = space_.output[i].terms;
    const LoopSpace::Term term = loops()[terms[0].loop].extent > 1 ? terms.front() : terms.back();
    const Loop& loop = loops()[term.loop];
    const std::uint64_t unit = term.step * loop.alignment;
    const std::uint64_t end = part.begin[i] + part.size[i];
    if (part.begin[i] % unit != 0 || (end % unit != 0 && end != loop.extent * term.step))
      return std::nullopt;
    box.begin[term.loop] = part.begin[i] / term.step;
    box.size[term.loop] = part.size[i] / term.step;
  }
  return box;
}

std::string LoopNest::describe(const Shape& tile_size) const {
  std::string text;
  for (std::size_t i = 0; i < loops().size(); ++i) {
    if (loops()[i].extent == 1) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ",
                        loop_names[static_cast<std::size_t>(loops()[i].name)], tile_size[i]);
  }
  return text;
}

bool LoopNest::runs_along_rows(std::size_t operand, std::size_t loop) const {
  const LoopSpace::AxisMaps& axes = operands_[operand].axes;
  return !axes.empty() && axes.back().grouped == 0 &&
         std::ranges::any_of(axes.back().terms, [loop](LoopSpace::Term term) {
           return term.loop == loop && term.step == 1;
         });
}

bool LoopNest::allows(const Shape& tile_size) const {
  if (!group_loop_ || tile_size[*group_loop_] == 1) return true;
  // A tile of several groups must have all their channels, over which the later loops run.
  for (std::size_t loop = *group_loop_ + 1; loop < loops().size(); ++loop) {
    if (tile_size[loop] != loops()[loop].extent) return false;
  }
  return true;
}

void LoopNest::cut(const Tile& tile, Action& part) const {
  cut_operands(tile, true, part);
}

void LoopNest::cut_largest(const Shape& tile_size, Action& part) const {
  cut_operands({Shape(tile_size.size()), tile_size}, false, part);
}

void LoopNest::cut_operands(const Tile& tile, bool pads, Action& part) const {
  std::size_t index = 0;
  const auto cut_one = [&](View& view) {
    const Operand& operand = operands_[index++];
    view = operand.view;
    for (std::size_t i = 0; i < operand.axes.size(); ++i) {
      const LoopSpace::AxisMap& axis = operand.axes[i];
      std::uint64_t first = 0;
      std::uint64_t length = axis.reach;
      for (const LoopSpace::Term term : axis.terms) {
        first += term.step * tile.begin[term.loop];
        length += term.step * (tile.size[term.loop] - 1);
      }
      if (axis.grouped != 0 && pads) {
        std::tie(first, length) = groups_under(first, length, operand.shape[i], axis.grouped);
      } else if (axis.grouped != 0) {
        length = most_groups_under(length, operand.shape[i], axis.grouped);
      }
      // A tile that lies wholly in the padding keeps one element, since no view is empty.
      const std::uint64_t pad = pads ? axis.pad : 0;
      const std::uint64_t begin = std::clamp(first, pad, pad + operand.shape[i] - 1);
      const std::uint64_t end = std::clamp(first + length, begin + 1, pad + operand.shape[i]);
      view.narrow(i, begin - pad, end - begin);
      if (index == 1 && op_.has_window() && (i == height_axis || i == width_axis)) {
        const std::uint64_t padding = length - (end - begin);
        const std::uint64_t before = std::min(std::max(begin, first) - first, padding);
        part.edit<Window>().pad_before[i - height_axis] = before;
        part.edit<Window>().pad_after[i - height_axis] = padding - before;
      }
    }
  };
  part.for_each_read(cut_one);
  cut_one(part.output);
  if (group_loop_) part.edit<Window>().groups = tile.size[*group_loop_];
}

}  // namespace millrace
