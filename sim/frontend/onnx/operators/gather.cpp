#include <algorithm>
#include <utility>

#include "sim/frontend/onnx/layout.hpp"

namespace millrace::onnx {
namespace {

Value gather_constants(const Value& table, const Value& indices, std::size_t axis,
                       const Dims& dims) {
  if (!table.numbers || !indices.numbers) return constant(dims, table.dtype);
  const std::int64_t inner = count_of(part(table.dims, axis + 1));
  const std::int64_t count = indices.count();
  const std::int64_t rows = table.dims[axis];
  return constant(dims, table.dtype, [&](std::int64_t i) {
    const std::size_t row = axis_in(to_integer(indices.numbers->at(i / inner % count)), rows);
    return table.numbers->at((i / inner / count * rows + row) * inner + i % inner);
  });
}

// Returns the first index and the step, if the indices rise evenly.
std::optional<Dims> progression_of(const Value& indices, std::int64_t rows) {
  if (!indices.numbers) return std::nullopt;
  Dims list;
  for (const double index : *indices.numbers) {
    list.push_back(static_cast<std::int64_t>(axis_in(to_integer(index), rows)));
  }
  const std::int64_t step = list.size() > 1 ? list[1] - list[0] : 1;
  const auto breaks = [&](std::int64_t a, std::int64_t b) { return b - a != step; };
  if (step < 1 || std::ranges::adjacent_find(list, breaks) != list.end()) return std::nullopt;
  return Dims{list[0], step};
}

Value gather_rows(Builder& builder, const Value& table, const Value& indices, std::size_t axis) {
  const Dims dims =
      joined(joined(part(table.dims, 0, axis), indices.dims), part(table.dims, axis + 1));
  if (count_of(dims) == 0 || (table.is_constant() && indices.is_constant())) {
    return typed_as(gather_constants(table, indices, axis, dims), table);
  }
  const std::int64_t rows = table.dims[axis];
  const std::int64_t count = indices.count();
  if (rows == 0) refuse("the table {} has no rows", text_of(table.dims));
  if (const std::optional<Dims> even = progression_of(indices, rows)) {
    return reshape(builder, slice(builder, table, axis, even->at(0), count, even->at(1)), dims);
  }
  Dims order = table.is_constant() ? sequence(0, table.rank()) : table.order;
  std::ranges::stable_partition(order, [&](std::size_t each) { return each == axis; });
  const std::int64_t width = table.count() / rows;
  Dims gathered = table.dims;
  gathered[axis] = count;
  const Value result =
      typed_as(builder.fresh(gathered, order, table.stored, {count, width}), table);
  Operation op{{.kind = &ops::gather,
                .inputs = {builder.place(table, order, {rows, width})},
                .output = result.storage->view}};
  op.inputs.push_back(builder.indices(indices, rows, op));
  builder.emit(std::move(op));
  return reshape(builder, result, dims);
}

}  // namespace

Value gather(Builder& builder, Value table, const Value& indices, std::size_t axis) {
  const ValueList pending = std::exchange(table.scales, {});
  Value result = gather_rows(builder, table, indices, axis);
  if (result.count() == 0) return result;
  for (const Value& scales : pending) {
    if (scales.dims[axis] == 1) {
      const Dims dims = joined(joined(part(scales.dims, 0, axis), Dims(indices.rank(), 1)),
                               part(scales.dims, axis + 1));
      result.scales.push_back(reshape(builder, scales, dims));
      continue;
    }
    Value blocks = indices;
    if (scales.dims[axis] != table.dims[axis]) blocks.numbers = nullptr;
    result.scales.push_back(gather_rows(builder, scales, blocks, axis));
  }
  return result;
}

}  // namespace millrace::onnx
