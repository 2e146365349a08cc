#include "sim/frontend/onnx/builder.hpp"

#include <algorithm>
#include <utility>

#include "sim/frontend/onnx/regroup.hpp"
#include "sim/io/errors.hpp"

namespace millrace::onnx {
namespace {

bool is_index_type(DataType dtype) {
  return dtype == DataType::i32 || dtype == DataType::i64;
}

// Returns the transposition that lays a value out in `order`.
Transposition transposition_to(const Value& value, const Dims& order, bool merges) {
  return simplified({value.extents_in_memory(), picked(inverse(value.order), order)}, merges);
}

}  // namespace

Dims dims_of(const View& view) {
  const Shape shape = view.shape();
  return {shape.begin(), shape.end()};
}

DataType Precision::held(DataType dtype) const {
  if (!info(dtype).is_integer) return for_floats.value_or(dtype);
  return is_index_type(dtype) ? dtype : for_quantised.value_or(dtype);
}

void Builder::begin_node(const std::string& name, const std::string& where) {
  node_ = name;
  where_ = where;
  node_has_row_ = false;
}

View Builder::declare(const std::string& name, const Dims& shape, DataType dtype, Role role,
                      std::shared_ptr<const Values> values) {
  return network_.declare(printable(name), shape_of(shape), dtype, role, where_, std::move(values));
}

std::shared_ptr<const Values> Builder::uniform_values() {
  return std::make_shared<Values>(Values{.kind = Values::Kind::uniform, .seed = seed_++});
}

Value Builder::input(const Input& input) {
  Value value = constant(input.dims, input.dtype);
  value.storage->name = input.name;
  if (input.is_weights || value.count() == 0) return value;
  if (input.is_channels_last) value.order = channels_last(value.rank());
  value.storage->view =
      declare(input.name, value.extents_in_memory(), precision_.held(input.dtype), Role::input,
              is_index_type(input.dtype) ? uniform_values() : nullptr);
  return value;
}

void Builder::output(const Value& value) {
  if (value.is_constant()) return;
  const View& view = value.storage->view;
  const Tensor& root = view.tensor().root();
  if (root.role == Role::temporary && view.bytes() == root.size()) {
    network_.set_role(root, Role::output);
  } else {
    copy(view, declare(node_, dims_of(view), view.dtype(), Role::output));
  }
}

Value Builder::fresh(const Dims& dims, const Dims& order, DataType dtype, const Dims& shape) {
  Value value = constant(dims, dtype);
  value.order = order;
  *value.storage = {.view = declare(node_, shape.empty() ? value.extents_in_memory() : shape,
                                    precision_.held(dtype), Role::temporary),
                    .writer = node_,
                    .age = ++count_};
  return value;
}

bool Builder::is_in_place(const Value& value, const Dims& order, const Dims& shape) const {
  return value.is_constant() || (transposition_to(value, order, true).extents.size() < 2 &&
                                 regrouped(value.storage->view, shape));
}

View Builder::place(const Value& value, const Dims& order, const Dims& shape) {
  Storage& storage = *value.storage;
  const Transposition move = transposition_to(value, order, true);
  if (!value.is_constant() && move.extents.size() < 2) return reshaped(storage.view, shape);
  const DataType dtype = precision_.held(value.stored);
  Dims key = joined(move.extents, move.permutation);
  if (value.is_constant()) {
    key.push_back(static_cast<std::int64_t>(dtype));
    if (info(dtype).bits < 8 && !shape.empty())
      key.push_back(shape.back());  // Packed rows start on a byte.
  }
  View& kept = storage.reordered[key];
  if (!kept && value.is_constant()) {
    kept = declare(storage.name.empty() ? node_ + ".constant" : storage.name, shape, dtype,
                   Role::weights);
  } else if (!kept) {
    const Transposition used =
        transposition_to(value, order, regrouped(storage.view, move.extents).has_value());
    kept = transposed(storage.view, used.extents, used.permutation);
  }
  return reshaped(kept, shape);
}

View Builder::transposed(const View& view, const Dims& extents, const Dims& permutation) {
  const View from = reshaped(view, extents);
  View to = declare(node_ + ".moved", picked(extents, permutation), view.dtype(), Role::temporary);
  Action move = permutation.back() + 1 == std::ssize(permutation)
                    ? copy_action(from, to)
                    : vector_action("transpose", {from}, to);
  move.attributes = Rearrangement{shape_of(permutation)};
  emit({std::move(move)});
  return to;
}

Value Builder::arranged(Value value, const Dims& order) {
  if (transposition_to(value, order, true).extents.size() > 1) {
    Storage moved{.name = value.storage->name};
    if (!value.is_constant())
      moved = {.view = place(value, order), .writer = node_, .age = ++count_};
    value.storage = std::make_shared<Storage>(std::move(moved));
  }
  value.order = order;
  return value;
}

Value Builder::stored(Value value, const Dims& order) {
  if (!value.is_constant() || value.count() == 0) return value;
  value.storage = std::make_shared<Storage>(Storage{.view = place(value, order)});
  value.order = order;
  value.numbers = nullptr;
  value.distinct.clear();
  return value;
}

View Builder::reshaped(const View& view, const Dims& shape) {
  if (view.shape() == shape_of(shape)) return view;
  if (const std::optional<Box> box = regrouped(view, shape)) {
    const View whole = network_.reshape(View(view.shared_tensor()), box->whole, where_);
    return {whole.shared_tensor(), box->axes};
  }
  // Rows that end within a byte are unpacked, and packed again.
  const bool repacks =
      view.tensor().is_packed() && dense_size(shape_of(shape), view.dtype()) != view.bytes();
  const View dense = declare(node_ + ".dense", dims_of(view), repacks ? DataType::i8 : view.dtype(),
                             Role::temporary);
  copy(view, dense);
  View result = network_.reshape(dense, shape_of(shape), where_);
  if (!repacks) return result;
  View packed = declare(node_ + ".packed", shape, view.dtype(), Role::temporary);
  copy(result, packed);
  return packed;
}

View Builder::indices(const Value& value, std::int64_t rows, Operation& op) {
  const Dims order = sequence(0, value.rank());
  if (!value.is_constant()) {
    const View& view = value.storage->view;
    if (view.tensor().values && is_in_place(value, order, dims_of(view))) return view;
    if (!value.storage->writer.empty())
      op.order.after.push_back(network_.labels.of(value.storage->writer));
  }
  std::shared_ptr<const Values> values = uniform_values();
  if (value.numbers) {
    Values listed;
    for (const double index : *value.numbers) {
      listed.list.push_back(static_cast<std::int64_t>(axis_in(to_integer(index), rows)));
    }
    values = std::make_shared<Values>(std::move(listed));
  }
  return declare(node_ + ".indices", {value.count()},
                 is_index_type(value.stored) ? value.stored : DataType::i32, Role::weights, values);
}

void Builder::emit(Operation op) {
  op.origin.where = where_;
  (std::exchange(node_has_row_, true) ? op.origin.part_of : op.origin.name) = node_;
  network_.add(std::move(op));
}

void Builder::emit(std::string_view function, std::vector<View> inputs, const View& output) {
  emit({vector_action(function, std::move(inputs), output)});
}

void Builder::copy(const View& from, const View& to) {
  if (from.dtype() == to.dtype()) {
    emit({copy_action(from, to)});
  } else {
    emit("cast", {from}, to);
  }
}

}  // namespace millrace::onnx
