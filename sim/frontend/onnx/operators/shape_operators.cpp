#include <algorithm>
#include <numeric>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

Value to_reshape(const Call& call) {
  const Value& x = call.input(0);
  if (!call.find(any_order)) return x;
  return transpose(x, with_last(x.order, sequence(1, x.rank())));
}

ValueList lower_reshape(const Call& call) {
  const Value& x = call.input(0);
  Dims dims = call.integers(1);
  for (std::size_t i = 0; i < std::min(dims.size(), x.rank()); ++i) {
    if (dims[i] == 0 && call.integer("allowzero", 0) == 0) dims[i] = x.dims[i];
  }
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    *open = x.count() / std::max<std::int64_t>(count_of(dims), 1);
  }
  return {reshape(call.builder, to_reshape(call), dims)};
}

ValueList lower_flatten(const Call& call) {
  const Value& x = call.input(0);
  const std::size_t axis = call.integer("axis", 1) == std::ssize(x.dims) ? x.rank() : call.axis(1);
  return {reshape(call.builder, to_reshape(call),
                  {count_of(part(x.dims, 0, axis)), count_of(part(x.dims, axis))})};
}

ValueList lower_squeeze(const Call& call) {
  const Value& x = call.input(0);
  const Dims axes = axes_in(call.list_or_input("axes", 1), x.rank());
  Dims dims;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    if (axes.empty() ? x.dims[i] != 1 : !has(axes, i)) dims.push_back(x.dims[i]);
  }
  return {reshape(call.builder, x, dims)};
}

ValueList lower_unsqueeze(const Call& call) {
  Dims dims = call.input(0).dims;
  Dims axes = call.list_or_input("axes", 1);
  axes = axes_in(axes, dims.size() + axes.size());
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes) dims.insert(dims.begin() + axis, 1);
  return {reshape(call.builder, call.input(0), dims)};
}

ValueList lower_transpose(const Call& call) {
  Dims reversed = sequence(0, call.input(0).rank());
  std::ranges::reverse(reversed);
  return {transpose(call.input(0), call.list("perm", reversed))};
}

ValueList lower_slice(const Call& call) {
  Value x = call.input(0);
  const Dims starts = call.list_or_input("starts", 1);
  const Dims ends = call.list_or_input("ends", 2);
  Dims axes = call.list_or_input("axes", 3);
  axes = axes_in(axes.empty() ? sequence(0, starts.size()) : axes, x.rank());
  const Dims steps = call.has_input(4) ? call.integers(4) : Dims(axes.size(), 1);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t extent = x.dims[axes[i]];
    const std::int64_t step = steps.at(i);
    if (step == 0) refuse("a step is 0");
    const std::int64_t back = step < 0 ? 1 : 0;
    const auto bound = [&](std::int64_t given, std::int64_t least) {
      return std::min(std::max(given < 0 ? given + extent : given, least), extent - back);
    };
    const std::int64_t begin = bound(starts.at(i), 0);
    const std::int64_t end = bound(ends.at(i), -back);
    const std::int64_t length = std::max<std::int64_t>(step < 0 ? begin - end : end - begin, 0);
    x = slice(call.builder, x, axes[i], begin, divide_up(length, std::abs(step)), step);
  }
  return {x};
}

Dims pieces_of(std::int64_t extent, std::int64_t size) {
  if (size < 1 || extent / size > most_numbers) {
    refuse("{} cannot be split into pieces of {}", extent, size);
  }
  Dims sizes(extent / size, size);
  if (extent % size != 0) sizes.push_back(extent % size);
  return sizes;
}

ValueList split(const Call& call, const Dims& sizes) {
  const Value& x = call.input(0);
  const std::size_t axis = call.axis(0);
  ValueList pieces;
  std::int64_t begin = 0;
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > x.dims[axis] - begin) break;
    pieces.push_back(slice(call.builder, x, axis, begin, size));
    begin += size;
  }
  if (pieces.size() != sizes.size() || begin != x.dims[axis]) {
    refuse("the pieces {} do not add up to {}", text_of(sizes), x.dims[axis]);
  }
  return pieces;
}

ValueList lower_split(const Call& call) {
  const std::int64_t outputs = std::ssize(call.node.outputs);
  if (const std::int64_t stated = call.integer("num_outputs", outputs); stated != outputs) {
    refuse("'num_outputs' is {}, but it has {}", stated, outputs);
  }
  Dims sizes = call.list_or_input("split", 1);
  if (sizes.empty()) {
    const std::int64_t extent = call.input(0).dims[call.axis(0)];
    if (extent > 0) sizes = pieces_of(extent, divide_up(extent, outputs));
    sizes.resize(call.node.outputs.size());
  }
  return split(call, sizes);
}

ValueList as_sequence(ValueList items) {
  Value holder = constant({0}, DataType::f32);
  holder.items = std::move(items);
  return {holder};
}

ValueList lower_split_to_sequence(const Call& call) {
  const std::size_t axis = call.axis(0);
  const Dims given = call.has_input(1) ? call.integers(1) : Dims{1};
  const bool is_list = call.has_input(1) && call.input(1).rank() > 0;
  ValueList items = split(call, is_list ? given : pieces_of(call.input(0).dims[axis], given.at(0)));
  if (!call.has_input(1) && call.integer("keepdims", 1) == 0) {
    for (Value& item : items) {
      item =
          reshape(call.builder, item, joined(part(item.dims, 0, axis), part(item.dims, axis + 1)));
    }
  }
  return as_sequence(items);
}

ValueList lower_sequence_at(const Call& call) {
  const ValueList& items = call.input(0).items;
  return {items[axis_in(call.integers(1).at(0), items.size())]};
}

ValueList lower_concat(const Call& call) {
  const ValueList parts = call.inputs();
  return {
      concat(call.builder, parts, axis_in(call.integer("axis"), dominant_operand(parts).rank()))};
}

ValueList lower_tile(const Call& call) {
  const Value& x = call.input(0);
  const Dims repeats = call.integers(1);
  Dims apart;
  Dims repeated;
  Dims dims;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    if (repeats.at(i) != 1) {
      apart.push_back(1);
      repeated.push_back(repeats[i]);
    }
    apart.push_back(x.dims[i]);
    repeated.push_back(x.dims[i]);
    dims.push_back(count_of({repeats[i], x.dims[i]}));
  }
  Builder& builder = call.builder;
  return {reshape(builder, expand(builder, reshape(builder, x, apart), repeated), dims)};
}

// The borders of a Pad that reflects, wraps or repeats an edge come from its input. This writes
// the parts of `place` that lie before, within and after `x` along each axis from `axis` on.
void pad_from_input(Builder& builder, const Value& x, const Value& place, const Dims& before,
                    bool repeats_edge, std::size_t axis = 0) {
  if (place.count() == 0) return;
  if (axis == x.rank()) {
    paste(builder, x, place);
    return;
  }
  const std::int64_t extent = x.dims[axis];
  const auto write = [&](std::int64_t begin, std::int64_t count, bool is_border) {
    const std::int64_t read = is_border && (repeats_edge || count > extent) ? 1 : count;
    pad_from_input(builder, slice(builder, x, axis, begin == 0 ? 0 : extent - read, read),
                   slice(builder, place, axis, begin, count), before, repeats_edge, axis + 1);
  };
  write(0, before[axis], true);
  write(before[axis], extent, false);
  write(before[axis] + extent, place.dims[axis] - before[axis] - extent, true);
}

ValueList lower_pad(const Call& call) {
  Builder& builder = call.builder;
  Value x = call.input(0);
  const Dims pads = call.list_or_input("pads", 1);
  const Dims axes = call.has_input(3) ? axes_in(call.integers(3), x.rank()) : sequence(0, x.rank());
  if (pads.size() != 2 * axes.size()) {
    refuse("the pads {} are not two for each of {} axes", text_of(pads), axes.size());
  }
  Dims dims = x.dims;
  Dims before(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t axis = axes[i];
    const std::int64_t after = pads[axes.size() + i];
    const std::int64_t cut = std::max<std::int64_t>(-pads[i], 0);
    x = slice(builder, x, axis, cut, dims[axis] - cut + std::min<std::int64_t>(after, 0));
    before[axis] = pads[i] + cut;
    dims[axis] += pads[i] + after;
  }
  if (dims == x.dims) return {x};
  if (x.is_constant()) return {constant(dims, x.dtype)};
  x = without_scales(builder, x);
  const Value result = blank_like(builder, x, dims);
  if (const std::string mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
      mode != "constant") {
    pad_from_input(builder, x, result, before, mode == "edge");
    return {result};
  }
  Value inside = result;
  for (const std::int64_t axis : axes) {
    const std::int64_t end = before[axis] + x.dims[axis];
    fill(builder, slice(builder, inside, axis, 0, before[axis]));
    fill(builder, slice(builder, inside, axis, end, dims[axis] - end));
    inside = slice(builder, inside, axis, before[axis], x.dims[axis]);
  }
  paste(builder, x, inside);
  return {result};
}

ValueList move_blocks(const Call& call, bool to_space) {
  Builder& builder = call.builder;
  const Value& x = call.input(0);
  const std::int64_t side = call.integer("blocksize");
  if (x.rank() != 4 || side < 1) refuse("{} has no blocks of {}", text_of(x.dims), side);
  const std::int64_t area = count_of({side, side});
  const auto [n, c, h, w] = std::array{x.dims[0], x.dims[1], x.dims[2], x.dims[3]};
  if (!to_space) {
    const Value blocks = reshape(builder, x, {n, c, h / side, side, w / side, side});
    return {
        reshape(builder, transpose(blocks, {0, 3, 5, 1, 2, 4}), {n, c * area, h / side, w / side})};
  }
  const Value blocks =
      call.choice("mode", {"DCR", "CRD"}) == "CRD"
          ? transpose(reshape(builder, x, {n, c / area, side, side, h, w}), {0, 1, 4, 2, 5, 3})
          : transpose(reshape(builder, x, {n, side, side, c / area, h, w}), {0, 3, 4, 1, 5, 2});
  return {reshape(builder, builder.arranged(blocks, channels_last(6)),
                  {n, c / area, h * side, w * side})};
}

ValueList lower_dropout(const Call& call) {
  if (call.has_input(2) && call.numbers(2).at(0) != 0) refuse("its training mode is not modelled");
  return {call.input(0), expand(call.builder, constant({}, DataType::u8), call.input(0).dims)};
}

}  // namespace

void add_shape_operators(OperatorTable& table) {
  table["Identity"] = {[](const Call& call) { return ValueList{call.input(0)}; }, Layout::kept};
  table["Dropout"] = {lower_dropout, Layout::kept};
  table["Reshape"] = {lower_reshape};
  table["Flatten"] = {lower_flatten};
  table["Squeeze"] = {lower_squeeze};
  table["Unsqueeze"] = {lower_unsqueeze};
  table["Transpose"] = {lower_transpose};
  table["Slice"] = {lower_slice, Layout::kept};
  table["Split"] = {lower_split, Layout::kept};
  table["SplitToSequence"] = {lower_split_to_sequence};
  table["SequenceConstruct"] = {[](const Call& call) { return as_sequence(call.inputs()); }};
  table["SequenceAt"] = {lower_sequence_at};
  table["Concat"] = {lower_concat, Layout::kept};
  table["Expand"] = {[](const Call& call) {
    return ValueList{expand(call.builder, call.input(0), call.integers(1))};
  }};
  table["Tile"] = {lower_tile};
  table["Pad"] = {lower_pad, Layout::kept};
  table["DepthToSpace"] = {[](const Call& call) { return move_blocks(call, true); },
                           Layout::spatial};
  table["SpaceToDepth"] = {[](const Call& call) { return move_blocks(call, false); },
                           Layout::spatial};
}

}  // namespace millrace::onnx
