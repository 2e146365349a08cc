#include "sim/frontend/onnx/layout.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "sim/frontend/onnx/regroup.hpp"

namespace millrace::onnx {
namespace {

// Axes that a reshape turns into one another. `from` leaves out those of extent 1.
struct Group {
  Dims from;
  Dims to;
};

std::vector<Group> groups_of(const Dims& from, const Dims& to) {
  std::vector<Group> groups{{}};
  std::int64_t next = 0;
  std::int64_t taken = 1;
  std::int64_t given = 1;
  for (std::int64_t axis = 0; axis < std::ssize(to); ++axis) {
    if (to[axis] > 1 && taken == given) groups.emplace_back();
    groups.back().to.push_back(axis);
    for (given *= to[axis]; taken < given; taken *= from[next++]) {
      if (from[next] > 1) groups.back().from.push_back(next);
    }
  }
  return groups;
}

// `counts` split each axis of a reshape's input into parts. Returns the same split for the axes of
// `dims`, as far as it divides, starting with each group's outer axes or, if `inner_first`, its
// inner.
Dims shared_out(const Dims& counts, const std::vector<Group>& groups, const Dims& dims,
                bool inner_first) {
  Dims shares(dims.size(), 1);
  for (Group group : groups) {
    if (inner_first) std::ranges::reverse(group.to);
    std::int64_t left = count_of(picked(counts, group.from));
    for (const std::int64_t axis : group.to) {
      shares[axis] = std::gcd(left, dims[axis]);
      left /= shares[axis];
    }
    for (const std::int64_t axis : group.to) {
      const std::int64_t more = std::min(left, dims[axis] / shares[axis]);
      shares[axis] *= more;
      left = divide_up(left, more);
    }
  }
  return shares;
}

Value slice_constant(const Value& value, std::size_t axis, std::int64_t begin, const Dims& dims,
                     std::int64_t step) {
  Dims strides = strides_of(value.dims);
  const std::int64_t start = begin * strides[axis];
  strides[axis] *= step;
  Value result = strided_constant(value, dims, strides, start);
  result.distinct = value.distinct_dims();
  if (result.distinct[axis] != 1) result.distinct[axis] = dims[axis];
  return result;
}

// Returns the scales of the blocks that `count` positions from `first` to `last` fall into.
ValueList sliced_scales(Builder& builder, const Value& value, std::size_t axis, std::int64_t first,
                        std::int64_t last, std::int64_t count) {
  ValueList sliced;
  for (const Value& scales : value.scales) {
    const std::int64_t block = divide_up(value.dims[axis], scales.dims[axis]);
    const std::int64_t blocks = std::min(last / block - first / block + 1, count);
    sliced.push_back(slice(builder, scales, axis, first / block, blocks));
  }
  return sliced;
}

}  // namespace

Value transpose(const Value& value, const Dims& permutation) {
  if (permutation.size() != value.rank()) {
    refuse("{} is no permutation of {} axes", text_of(permutation), value.rank());
  }
  const Dims axes = axes_in(permutation, value.rank());
  Value result = value;
  result.dims = picked(value.dims, axes);
  result.order = picked(inverse(axes), value.order);
  result.numbers =
      strided_constant(value, result.dims, picked(strides_of(value.dims), axes)).numbers;
  if (!value.distinct.empty()) result.distinct = picked(value.distinct, axes);
  for (Value& scales : result.scales) scales = transpose(scales, axes);
  return result;
}

Value transpose(const Value& value) {
  const auto axis = static_cast<std::int64_t>(axis_in(-2, value.rank()));
  return transpose(value, with_last(sequence(0, value.rank()), {axis}));
}

Value reshape(Builder& builder, Value value, const Dims& dims) {
  if (count_of(dims) != value.count()) {
    refuse("{} cannot take the shape {}", text_of(value.dims), text_of(dims));
  }
  if (dims == value.dims) return value;
  if (value.count() == 0) return constant(dims, value.dtype);
  // Each group stays where its innermost axis is, so only the order within one can cost a move.
  std::vector<Group> groups = groups_of(value.dims, dims);
  const Dims places = inverse(value.order);
  std::ranges::sort(groups, {}, [&](const Group& group) {
    return group.from.empty() ? -1 : std::ranges::max(picked(places, group.from));
  });
  Dims needed;
  Dims order;
  for (const std::int64_t axis : value.order) {
    if (value.dims[axis] == 1) needed.push_back(axis);
  }
  for (const Group& group : groups) {
    needed = joined(needed, group.from);
    order = joined(order, group.to);
  }
  value = builder.arranged(std::move(value), needed);
  // Repeats mostly come from outer axes, and the elements that share a scale from inner ones.
  if (!value.distinct.empty()) value.distinct = shared_out(value.distinct, groups, dims, true);
  for (Value& scales : value.scales) {
    const Dims blocks = shared_out(scales.dims, groups, dims, false);
    scales = count_of(blocks) == scales.count() ? reshape(builder, scales, blocks)
                                                : constant(blocks, scales.dtype);
  }
  value.dims = dims;
  value.order = order;
  return value;
}

Value split_axis(Builder& builder, const Value& value, std::size_t axis, std::int64_t inner) {
  Dims dims = value.dims;
  dims[axis] /= inner;
  dims.insert(dims.begin() + static_cast<std::int64_t>(axis) + 1, inner);
  return reshape(builder, value, dims);
}

std::optional<std::size_t> partly_repeated_axis(const Value& value, std::size_t end) {
  for (std::size_t axis = 0; axis < end && value.rank() + 1 < max_rank; ++axis) {
    const std::int64_t distinct = value.distinct_dims()[axis];
    if (distinct > 1 && distinct < value.dims[axis]) return axis;
  }
  return std::nullopt;
}

ValueList with_repeats_apart(Builder& builder, ValueList operands, const Value& repeater,
                             std::size_t axis) {
  for (Value& each : operands) {
    each = split_axis(builder, each, axis, each.dims[axis] == 1 ? 1 : repeater.distinct[axis]);
  }
  return operands;
}

Value with_rank(Value value, std::size_t rank) {
  const std::size_t added = rank - std::min(rank, value.rank());
  for (std::int64_t& axis : value.order) axis += static_cast<std::int64_t>(added);
  value.order = joined(sequence(0, added), value.order);
  value.dims = joined(Dims(added, 1), value.dims);
  if (!value.distinct.empty()) value.distinct = joined(Dims(added, 1), value.distinct);
  for (Value& scales : value.scales) scales = with_rank(scales, rank);
  return value;
}

Value slice(Builder& builder, const Value& value, std::size_t axis, std::int64_t begin,
            std::int64_t count, std::int64_t step) {
  Value result = value;
  result.dims.at(axis) = count;
  if (result.count() == 0) return constant(result.dims, value.dtype);
  if (count == 1) step = 1;
  if (count == value.dims[axis] && step == 1) return value;
  const std::int64_t first = std::min(begin, begin + (count - 1) * step);
  const std::int64_t last = std::max(begin, begin + (count - 1) * step);
  if (value.is_constant()) result = slice_constant(value, axis, begin, result.dims, step);
  result.scales = sliced_scales(builder, value, axis, first, last, count);
  if (value.is_constant()) return result;
  View view = builder.place(value, value.order);
  view.narrow(inverse(value.order)[axis], first, count, std::abs(step));
  result.storage = std::make_shared<Storage>(
      Storage{.view = view, .writer = value.storage->writer, .age = value.storage->age});
  // No view runs backwards, so a reversal is paid for as a copy.
  if (step > 0) return result;
  Value reversed = blank_like(builder, value, result.dims);
  reversed.scales = std::exchange(result.scales, {});
  paste(builder, result, reversed);
  return reversed;
}

Value blank_like(Builder& builder, const Value& model, const Dims& dims) {
  return typed_as(builder.fresh(dims, model.order, model.stored), model);
}

void paste(Builder& builder, const Value& piece, const Value& place) {
  if (piece.count() == 0) return;
  if (const Value pattern = unrepeated(piece, piece.order); pattern.dims != place.dims) {
    builder.emit("broadcast", {builder.place(pattern, place.order)},
                 builder.place(place, place.order));
    return;
  }
  // The copy keeps the shape in which the piece was written, so its producer may write in place.
  Dims shape = place.extents_in_memory();
  if (!piece.is_constant()) {
    const Dims written = dims_of(piece.storage->view);
    if (builder.is_in_place(piece, place.order, written) &&
        builder.is_in_place(place, place.order, written)) {
      shape = written;
    }
  }
  const View from = builder.place(piece, place.order, shape);
  builder.copy(from, builder.place(place, place.order, shape));
}

void fill(Builder& builder, const Value& place) {
  if (place.count() == 0) return;
  builder.emit("broadcast", {builder.place(constant({}, place.stored), {})},
               builder.place(place, place.order));
}

const Value& dominant_operand(const ValueList& values) {
  return *std::ranges::max_element(values, {}, [](const Value& value) {
    return std::tuple(!value.is_constant(), value.count(), value.storage->age);
  });
}

}  // namespace millrace::onnx
