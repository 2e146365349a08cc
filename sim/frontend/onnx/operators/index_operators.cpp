#include <utility>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// Turns each tuple along the last axis of `tuples` into one row-major index into `extents`.
Value flat_indices(Builder& builder, const Value& tuples, const Dims& extents) {
  const Dims dims = part(tuples.dims, 0, tuples.rank() - 1);
  if (!tuples.is_constant()) {
    return reshape(builder, slice(builder, tuples, dims.size(), 0, 1), dims);
  }
  if (!tuples.numbers) return constant(dims, tuples.dtype);
  return constant(dims, tuples.dtype, [&](std::int64_t position) {
    std::size_t index = 0;
    for (std::size_t i = 0; i < extents.size(); ++i) {
      const double given = tuples.numbers->at(position * extents.size() + i);
      index = index * extents[i] + axis_in(to_integer(given), extents[i]);
    }
    return static_cast<double>(index);
  });
}

// Turns the indices of GatherElements or ScatterElements into indices into the flattened table.
Value element_indices(const Value& table, const Value& indices, std::size_t axis) {
  if (indices.rank() != table.rank()) {
    refuse("the indices {} and the data {} differ in rank", text_of(indices.dims),
           text_of(table.dims));
  }
  if (!indices.numbers) return indices;
  Dims strides = strides_of(table.dims);
  const std::size_t stride = std::exchange(strides[axis], 0);
  return constant(indices.dims, indices.dtype, [&](std::int64_t position) {
    return static_cast<double>(
        offset_at(position, indices.dims, strides) +
        stride * axis_in(to_integer(indices.numbers->at(position)), table.dims[axis]));
  });
}

std::size_t tuple_length(const Value& table, const Value& tuples, std::size_t batches) {
  if (tuples.rank() <= batches || tuples.dims.back() < 1 ||
      batches + tuples.dims.back() > table.rank()) {
    refuse("{} cannot index {}", text_of(tuples.dims), text_of(table.dims));
  }
  return tuples.dims.back();
}

ValueList lower_gather_nd(const Call& call) {
  const Value& table = call.input(0);
  Value tuples = call.input(1);
  const std::size_t batches = axis_in(call.integer("batch_dims", 0), table.rank());
  const std::size_t indexed = batches + tuple_length(table, tuples, batches);
  if (batches > 0) tuples.numbers = nullptr;
  const Dims extents = part(table.dims, 0, indexed);
  const Value rows =
      reshape(call.builder, table, joined({count_of(extents)}, part(table.dims, indexed)));
  return {gather(call.builder, rows, flat_indices(call.builder, tuples, extents), 0)};
}

ValueList lower_gather_elements(const Call& call) {
  const Value& table = call.input(0);
  return {gather(call.builder, reshape(call.builder, table, {table.count()}),
                 element_indices(table, call.input(1), call.axis(0)), 0)};
}

// Copies the data, seen as `rows` rows, and writes the updates over the rows at `indices`.
ValueList scatter(const Call& call, const Value& indices, std::int64_t rows) {
  Builder& builder = call.builder;
  Value data = call.input(0);
  Value updates = call.input(2);
  if (updates.count() == 0 || data.count() == 0) return {data};
  if (dominant_operand(call.inputs()).is_constant()) return {constant(data.dims, data.dtype)};
  data = without_scales(builder, data);
  updates = without_scales(builder, updates);
  const std::int64_t width = data.count() / rows;
  updates = reshape(builder, updates, {indices.count(), width});
  const Dims order = sequence(0, data.rank());
  if (call.choice("reduction", {"none", "add", "mul", "max", "min"}) != "none") {
    const Value old = gather(builder, reshape(builder, data, {rows, width}), indices, 0);
    updates = apply(builder, "add", {updates, reshape(builder, old, updates.dims)});
  }
  const Value result = builder.fresh(data.dims, order, updates.stored, {rows, width});
  paste(builder, data, result);
  Operation op{{.kind = &ops::scatter,
                .inputs = {builder.place(updates, {0, 1})},
                .output = result.storage->view}};
  op.inputs.push_back(builder.indices(indices, rows, op));
  builder.emit(std::move(op));
  return {result};
}

ValueList lower_scatter_nd(const Call& call) {
  const Value& data = call.input(0);
  const Dims extents = part(data.dims, 0, tuple_length(data, call.input(1), 0));
  return scatter(call, flat_indices(call.builder, call.input(1), extents), count_of(extents));
}

ValueList lower_scatter_elements(const Call& call) {
  const Value& data = call.input(0);
  return scatter(call, element_indices(data, call.input(1), call.axis(0)), data.count());
}

ValueList lower_one_hot(const Call& call) {
  const Value& indices = call.input(0);
  const std::size_t axis = axis_in(call.integer("axis", -1), indices.rank() + 1);
  Dims dims = indices.dims;
  dims.insert(dims.begin() + static_cast<std::int64_t>(axis), 1);
  Dims classes(dims.size(), 1);
  classes[axis] = call.integers(1).at(0);
  return {apply(call.builder, "compare",
                {reshape(call.builder, indices, dims), constant(classes, indices.dtype)},
                {.dtype = call.input(2).dtype})};
}

}  // namespace

void add_index_operators(OperatorTable& table) {
  table["Gather"] = {
      .lower =
          [](const Call& call) {
            return ValueList{gather(call.builder, call.input(0), call.input(1), call.axis(0))};
          },
      .weights = {0}};
  table["GatherND"] = {lower_gather_nd};
  table["GatherElements"] = {lower_gather_elements};
  table["ScatterND"] = {lower_scatter_nd};
  table["ScatterElements"] = table["Scatter"] = {lower_scatter_elements};
  table["OneHot"] = {lower_one_hot};
}

}  // namespace millrace::onnx
