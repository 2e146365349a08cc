#include "sim/compile/loop_nest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace millrace {
namespace {

// A convolution's loops.
enum : std::size_t { batch, height, width, group, out_channel, in_channel };

bool needs_whole_rows(const Operation& op) {
  const auto is_rowwise = [](const VectorFunction* function) {
    return function != nullptr && function->form == VectorForm::rowwise;
  };
  return is_rowwise(op.function) || std::ranges::any_of(op.then, is_rowwise, &FusedStep::function);
}

// The maps of `to`'s last dimensions, but for those along which `shape` is broadcast.
template <class Maps>
Maps broadcast(const Shape& shape, const Maps& to) {
  Maps maps(to.end() - static_cast<std::ptrdiff_t>(shape.size()), to.end());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) maps[i] = {};
  }
  return maps;
}

// The first group, and the number of groups, that `length` positions from `first` on fall into.
std::pair<std::uint64_t, std::uint64_t> groups_under(std::uint64_t first, std::uint64_t length,
                                                     std::uint64_t groups, std::uint64_t extent) {
  const auto group_of = [&](std::uint64_t position) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(position) * groups / extent);
  };
  return {group_of(first), group_of(first + length - 1) - group_of(first) + 1};
}

// The most that any tile of this length falls into. One out of step with them may touch one more.
std::uint64_t most_groups_under(std::uint64_t length, std::uint64_t groups, std::uint64_t extent) {
  const std::uint64_t each = extent / groups;
  const bool is_in_step = extent % groups == 0 && (length % each == 0 || each % length == 0);
  return is_in_step ? ceil_div(length, each) : scale_up(length - 1, groups, extent) + 1;
}

}  // namespace

LoopNest::LoopNest(Operation op) : op_(std::move(op)) {
  std::vector<AxisMaps> inputs;
  AxisMaps output;
  if (op_.kind == OpKind::conv) {
    describe_conv(inputs, output);
  } else if (op_.kind == OpKind::matmul) {
    describe_matmul(inputs, output);
  } else {
    describe_vector(inputs, output);
  }

  op_.for_each_read([&](const View& view) {
    const std::size_t index = operands_.size();
    add_operand(view, index < inputs.size() ? inputs[index] : broadcast(view.shape(), output));
  });
  add_operand(op_.output, output);
  if (needs_whole_rows(op_) && !output.empty()) {
    for (const Term term : output.back().terms)
      loops_[term.loop].alignment = loops_[term.loop].extent;
  }
}

// The loops before those with `last_names` are batches.
LoopNest::AxisMaps LoopNest::loop_over(const Shape& shape,
                                       const std::vector<LoopName>& last_names) {
  AxisMaps maps;
  Shape& order = orders_.emplace_back();
  for (const std::uint64_t extent : shape) {
    maps.push_back({{{loops_.size(), 1}}});
    order.push_back(loops_.size());
    const std::size_t after = shape.size() - loops_.size();
    loops_.push_back({extent, after > last_names.size() ? LoopName::batch
                                                        : last_names[last_names.size() - after]});
  }
  return maps;
}

LoopNest::AxisMap LoopNest::window_map(std::size_t side) const {
  const Window& window = op_.window;
  return {{{height + side, window.stride[side]}}, window.reach(side), window.pad_before[side]};
}

// A strided 1 x 1 kernel reads only some rows and columns.
void LoopNest::skip_unread_pixels() {
  Window& window = op_.window;
  for (const std::size_t side : {0, 1}) {
    if (window.kernel[side] != 1 || window.pad_before[side] + window.pad_after[side] != 0) continue;
    op_.inputs[0].narrow(height + side, 0, op_.output.shape()[height + side],
                         std::exchange(window.stride[side], 1));
  }
}

void LoopNest::describe_conv(std::vector<AxisMaps>& inputs, AxisMaps& output) {
  skip_unread_pixels();
  const Shape result = op_.output.shape();
  const Shape weights = op_.inputs[1].shape();
  const std::uint64_t outs = result[3] / op_.groups;
  const AxisMaps own =
      loop_over({result[0], result[1], result[2], op_.groups, outs},
                {LoopName::height, LoopName::width, LoopName::groups, LoopName::n});
  loops_[height].granule = &EngineModel::Granules::height;
  loops_[width].granule = &EngineModel::Granules::width;
  loops_[group].granule = &EngineModel::Granules::groups;
  loops_[out_channel].granule = &EngineModel::Granules::n;
  loops_.push_back({weights[3], LoopName::k, &EngineModel::Granules::k});
  orders_.push_back({group, out_channel, batch, height, width});

  const AxisMap output_channels{{{group, outs}, {out_channel, 1}}};
  const AxisMap input_channels{{{group, weights[3]}, {in_channel, 1}}};
  inputs = {{own[batch], window_map(0), window_map(1), input_channels},
            {output_channels, {.reach = weights[1]}, {.reach = weights[2]}, {{{in_channel, 1}}}}};
  output = {own[batch], own[height], own[width], output_channels};
  describe_scales(inputs, {inputs[1].back(), output_channels}, {weights[3], weights[0]});
}

void LoopNest::describe_matmul(std::vector<AxisMaps>& inputs, AxisMaps& output) {
  output = loop_over(op_.output.shape(), {LoopName::m, LoopName::n});
  const std::size_t m = output.size() - 2;
  const std::size_t n = m + 1;
  loops_[m].granule = &EngineModel::Granules::m;
  loops_[n].granule = &EngineModel::Granules::n;
  const AxisMap k{{{loops_.size(), 1}}};
  loops_.push_back({op_.inputs[0].shape().back(), LoopName::k, &EngineModel::Granules::k});
  Shape columns_first{n};
  for (std::size_t loop = 0; loop < n; ++loop) columns_first.push_back(loop);
  orders_.push_back(columns_first);

  AxisMaps a = output;
  AxisMaps b = output;
  a[n] = b[m] = k;
  const AxisMaps depth_first = b;
  if (op_.transposes_b) std::swap(b[m], b[n]);
  inputs = {broadcast(op_.inputs[0].shape(), a), broadcast(op_.inputs[1].shape(), b)};
  Shape extents = op_.output.shape();
  extents[m] = loops_.back().extent;
  describe_scales(inputs, depth_first, extents);
}

// `weights` and `extents` describe the second operand as [batches..., K, N].
void LoopNest::describe_scales(std::vector<AxisMaps>& inputs, const AxisMaps& weights,
                               const Shape& extents) const {
  for (std::size_t input = 2; input < op_.inputs.size(); ++input) {
    const Shape shape = op_.inputs[input].shape();
    AxisMaps& maps = inputs.emplace_back(broadcast(shape, weights));
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const std::uint64_t extent = extents[extents.size() - shape.size() + i];
      if (shape[i] != 1 && shape[i] != extent) maps[i].grouped = extent;
    }
  }
}

void LoopNest::describe_vector(std::vector<AxisMaps>& inputs, AxisMaps& output) {
  output = op_.has_window()
               ? loop_over(op_.output.shape(), {LoopName::height, LoopName::width, LoopName::n})
               : loop_over(op_.output.shape(), {LoopName::m, LoopName::n});
  const Shape input = op_.inputs[0].shape();
  if (op_.function->form == VectorForm::window) {
    skip_unread_pixels();
    inputs = {{output[batch], window_map(0), window_map(1), output.back()}};
  } else if (op_.function->form == VectorForm::global_window) {
    inputs = {{output[batch], {{{loops_.size(), 1}}}, {.reach = input[width]}, output.back()}};
    loops_.push_back({input[height]});
  } else if (op_.function->form == VectorForm::permuting) {
    inputs = {output};
    for (std::size_t i = 0; i < output.size(); ++i) inputs[0][op_.permutation[i]] = output[i];
  } else if (op_.function->form == VectorForm::reducing) {
    inputs = {reduced_input(input, output)};
  }
}

// The longest dimension that is reduced becomes the last loop. Tiles hold the others whole.
LoopNest::AxisMaps LoopNest::reduced_input(const Shape& input, const AxisMaps& output) {
  AxisMaps maps = output;
  for (std::size_t i = 0; i < input.size(); ++i) {
    if (loops_[i].extent != input[i]) maps[i] = {.reach = input[i]};
  }
  if (const auto longest = std::ranges::max_element(maps, {}, &AxisMap::reach);
      longest != maps.end() && longest->reach > 1) {
    loops_.push_back({longest->reach});
    *longest = {{{loops_.size() - 1, 1}}};
  }
  return maps;
}

void LoopNest::add_operand(const View& view, const AxisMaps& axes) {
  operands_.push_back({view, view.shape(), axes});
  if (!view.tensor().is_packed()) return;
  // Tiles of 2- and 4-bit elements must start on a byte.
  const std::uint64_t per_byte = 8 / info(view.dtype()).bits;
  for (const Term term : axes.back().terms) {
    std::uint64_t& alignment = loops_[term.loop].alignment;
    alignment = std::max(alignment, per_byte / std::gcd(per_byte, term.step));
  }
}

Shape LoopNest::extents() const {
  Shape shape;
  for (const Loop& loop : loops_) shape.push_back(loop.extent);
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
  Tile tile = box;
  for (std::size_t i = loops_.size(); i-- > 0;) {
    const std::size_t loop = i < order.size() ? order[i] : i;
    const std::uint64_t trips = ceil_div(box.size[loop], tile_size[loop]);
    const std::uint64_t offset = index % trips * tile_size[loop];
    tile.begin[loop] += offset;
    tile.size[loop] = std::min(tile_size[loop], box.size[loop] - offset);
    index /= trips;
  }
  return tile;
}

std::string LoopNest::describe(const Shape& tile_size) const {
  std::string text;
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    if (loops_[i].extent == 1) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ",
                        loop_names[static_cast<std::size_t>(loops_[i].name)], tile_size[i]);
  }
  return text;
}

bool LoopNest::depends_on(std::size_t operand, std::size_t loop) const {
  return std::ranges::any_of(operands_[operand].axes, [loop](const AxisMap& axis) {
    return std::ranges::count(axis.terms, loop, &Term::loop) != 0;
  });
}

bool LoopNest::allows(const Shape& tile_size) const {
  return op_.kind != OpKind::conv || tile_size[group] == 1 ||
         (tile_size[out_channel] == loops_[out_channel].extent &&
          tile_size[in_channel] == loops_[in_channel].extent);
}

void LoopNest::cut(const Tile& tile, Operation& part) const {
  cut_operands(tile, true, part);
}

void LoopNest::cut_largest(const Shape& tile_size, Operation& part) const {
  cut_operands({Shape(tile_size.size()), tile_size}, false, part);
}

void LoopNest::cut_operands(const Tile& tile, bool pads, Operation& part) const {
  std::size_t index = 0;
  const auto cut_one = [&](View& view) {
    const Operand& operand = operands_[index++];
    view = operand.view;
    for (std::size_t i = 0; i < operand.axes.size(); ++i) {
      const AxisMap& axis = operand.axes[i];
      std::uint64_t first = 0;
      std::uint64_t length = axis.reach;
      for (const Term term : axis.terms) {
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
      if (index == 1 && op_.has_window() && (i == height || i == width)) {
        const std::uint64_t padding = length - (end - begin);
        const std::uint64_t before = std::min(std::max(begin, first) - first, padding);
        part.window.pad_before[i - height] = before;
        part.window.pad_after[i - height] = padding - before;
      }
    }
  };
  part.for_each_read(cut_one);
  cut_one(part.output);
  if (op_.kind == OpKind::conv) part.groups = tile.size[group];
}

}  // namespace millrace
