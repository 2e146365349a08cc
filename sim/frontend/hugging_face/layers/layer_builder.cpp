#include "sim/frontend/hugging_face/layers/layer_builder.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/io/errors.hpp"

namespace millrace {

void LayerBuilder::set_macs(long double macs) {
  if (macs >= 0x1p63L)
    throw InputError(where_, "the run reaches the limit of 2^63 multiply-accumulates");
  model_.macs = static_cast<std::uint64_t>(macs);
}

void LayerBuilder::check_room(const MemoryNeed& need, std::string_view cure) const {
  if (const auto shortage = need.shortage(cure)) throw InputError(where_, *shortage);
}

void LayerBuilder::begin_step(std::uint64_t iteration) {
  iteration_ = iteration;
  rows_.clear();
}

View LayerBuilder::declare(const std::string& name, const Shape& shape, DataType dtype, Role role) {
  if (role != Role::weights && role != Role::state) {
    return network_.declare(name, shape, dtype, role, where_);
  }
  View& view = lasting_[name];
  if (view) return view;
  view = network_.declare(name, shape, dtype, role, where_);
  if (role == Role::weights) model_.weight_bytes += view.bytes();
  return view;
}

View LayerBuilder::temporary(const std::string& name, const Shape& shape) {
  return declare(name, shape, dtype_, Role::temporary);
}

View LayerBuilder::weights(const std::string& name, const Shape& shape,
                           std::optional<DataType> dtype) {
  const bool is_new = !lasting_.contains(name);
  View view = declare(name, shape, dtype.value_or(dtype_), Role::weights);
  if (is_new) model_.parameters += view.elements();
  return view;
}

View LayerBuilder::cache(const std::string& name, const Shape& shape, DataType dtype) {
  const bool is_new = !lasting_.contains(name);
  View view = declare(name, shape, dtype, Role::state);
  if (is_new) model_.kv_bytes += view.bytes();
  return view;
}

View LayerBuilder::indices(const std::string& name, const Shape& shape, Role role, Values values) {
  return network_.declare(name, shape, DataType::i32, role, where_,
                          std::make_shared<Values>(std::move(values)));
}

View LayerBuilder::reshape(const View& view, const Shape& shape) {
  if (view.tensor().is_packed() &&
      dense_size(shape, view.dtype()) != dense_size(view.shape(), view.dtype())) {
    throw InputError(
        where_,
        fmt::format("'{}' has rows that do not fill whole bytes in {}, which is not modelled; give "
                    "'dtype' 8 bits or more, and narrow the weights with 'weight_dtype'",
                    view.tensor().name, info(view.dtype()).name));
  }
  if (view.shape() == shape || view.is_contiguous()) return network_.reshape(view, shape, where_);
  const std::string name = last_row_;
  const View dense = declare(name, view.shape(), view.dtype(), Role::temporary);
  return network_.reshape(copy(name, view, dense), shape, where_);
}

View LayerBuilder::add(const std::string& name, Action action) {
  View output = action.output;
  if (is_muted_) return output;
  Operation op{std::move(action)};
  if (!awaited_.empty()) op.order.after.push_back(network_.labels.of(std::exchange(awaited_, {})));
  last_row_ = shared_row_.empty() ? name : shared_row_;
  (rows_.insert(last_row_).second ? op.origin.name : op.origin.part_of) = last_row_;
  op.origin.where = where_;
  op.origin.iteration = iteration_;
  model_.kinds_of_rows.try_emplace(last_row_, kind_);
  check_operation(op);
  count_macs(op, model_.macs);
  network_.add(std::move(op));
  return output;
}

View LayerBuilder::apply(const std::string& name, std::string_view function,
                         std::vector<View> inputs, const View& to, Steps then) {
  const View output = to ? to : temporary(name, inputs[0].shape());
  Action action = vector_action(function, std::move(inputs), output);
  action.then = std::move(then);
  return add(name, std::move(action));
}

View LayerBuilder::copy(const std::string& name, const View& from, const View& to,
                        Shape permutation) {
  return add(name, {.kind = &ops::copy,
                    .inputs = {from},
                    .output = to,
                    .attributes = Rearrangement{std::move(permutation)}});
}

View LayerBuilder::cast(const std::string& name, const View& view, DataType dtype) {
  if (view.dtype() == dtype) return view;
  return apply(name, "cast", {view}, declare(name, view.shape(), dtype, Role::temporary));
}

View LayerBuilder::gather(const std::string& name, const View& table, const View& indices) {
  Shape shape = table.shape();
  shape[0] = indices.elements();
  return add(name, {.kind = &ops::gather,
                    .inputs = {table, indices},
                    .output = declare(name, shape, table.dtype(), Role::temporary)});
}

View LayerBuilder::communicate(const std::string& name, Action action) {
  const std::string_view kind = std::exchange(kind_, "communication");
  View output = add(name, std::move(action));
  kind_ = kind;
  return output;
}

View LayerBuilder::collective(const std::string& name, const OpKind& kind, const View& from,
                              const Shape& shape) {
  return communicate(name, {.kind = &kind,
                            .inputs = {from},
                            .output = declare(name, shape, from.dtype(), Role::temporary)});
}

void LayerBuilder::send(const std::string& name, const View& from, std::size_t chip) {
  communicate(name, {.kind = &ops::send, .inputs = {from}, .attributes = Peer{chip}});
}

View LayerBuilder::receive(const std::string& name, const View& to, std::size_t chip) {
  return communicate(name, {.kind = &ops::receive, .output = to, .attributes = Peer{chip}});
}

View LayerBuilder::heads_first(const std::string& name, const View& heads, const View& to) {
  const Shape order{0, 2, 1, 3};
  const Shape shape = permuted(heads.shape(), order);
  const bool keeps_order = shape[1] == 1 || shape[2] == 1;
  if (!to && keeps_order && heads.is_contiguous()) return reshape(heads, shape);
  const View result = to ? to : declare(name, shape, heads.dtype(), Role::temporary);
  if (keeps_order) return copy(name, heads, result);
  // A DMA engine would move one head of one token at a time. A core reads and writes long runs.
  Action transpose = vector_action("transpose", {heads}, result);
  transpose.attributes = Rearrangement{order};
  return add(name, std::move(transpose));
}

}  // namespace millrace
