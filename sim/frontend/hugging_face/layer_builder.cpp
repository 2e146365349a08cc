#include "sim/frontend/hugging_face/layer_builder.hpp"

namespace millrace {

View LayerBuilder::declare(const std::string& name, const Shape& shape, DataType dtype, Role role) {
  return network_.declare(name, shape, dtype, role, where_);
}

View LayerBuilder::temporary(const std::string& name, const Shape& shape) {
  return declare(name, shape, dtype_, Role::temporary);
}

View LayerBuilder::weights(const std::string& name, const Shape& shape) {
  return declare(name, shape, dtype_, Role::weights);
}

View LayerBuilder::indices(const std::string& name, const Shape& shape, Role role, Values values) {
  return network_.declare(name, shape, DataType::i32, role, where_,
                          std::make_shared<Values>(std::move(values)));
}

View LayerBuilder::reshape(const View& view, const Shape& shape) {
  return network_.reshape(view, shape, where_);
}

View LayerBuilder::add(const std::string& name, Action action) {
  Operation op{std::move(action)};
  (rows_.insert(name).second ? op.origin.name : op.origin.part_of) = name;
  op.origin.where = where_;
  View output = op.output;
  network_.add(std::move(op));
  return output;
}

View LayerBuilder::apply(const std::string& name, std::string_view function,
                         std::vector<View> inputs, const View& to) {
  const View output = to ? to : temporary(name, inputs[0].shape());
  return add(name, vector_action(function, std::move(inputs), output));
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

}  // namespace millrace
