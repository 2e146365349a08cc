#pragma once

#include <functional>

#include "sim/frontend/onnx/graph/model.hpp"
#include "sim/ir/view.hpp"

namespace millrace::onnx {

// The elements of a value, and of those that are only reshapes or transposes of it.
struct Storage {
  // The view may have any shape. A constant has none, and is declared in each order that is needed.
  View view;
  std::string name;
  std::string writer;              // This node produces the elements.
  std::size_t age = 0;             // Storage that is written later has a larger age.
  std::map<Dims, View> reordered;  // Copies are cached by their extents and permutation.
};

// The tensor that an edge of the graph carries.
struct Value {
  Dims dims;   // This is the shape as ONNX sees it.
  Dims order;  // The axes lie in memory in this order, outermost first.
  DataType dtype = DataType::f32;
  DataType stored = DataType::f32;  // It differs from `dtype` while a dequantisation is pending.
  std::string scale_id;             // This tells one quantisation from another.
  // These scales and zero points are yet to be applied; a single one for the whole value is left
  // out. They have the value's rank, and along each axis an element for each block.
  std::vector<Value> scales;
  // If a constant repeats itself, this counts the distinct positions of each axis. Otherwise it is
  // empty.
  Dims distinct;
  std::shared_ptr<Storage> storage;
  // A small constant keeps its elements, row-major by `dims`.
  std::shared_ptr<const Numbers> numbers;
  std::vector<Value> items;  // Only an ONNX sequence has items.

  std::size_t rank() const { return dims.size(); }
  std::int64_t count() const { return count_of(dims); }
  bool is_constant() const { return !storage->view; }
  Dims extents_in_memory() const { return picked(dims, order); }
  const Dims& distinct_dims() const { return distinct.empty() ? dims : distinct; }
};
using ValueList = std::vector<Value>;
using ValueMap = std::map<std::string, Value>;

Value constant(const Constant& contents);
// `number_at` gets a row-major position. It is not called if there are too many to keep.
Value constant(const Dims& dims, DataType dtype,
               const std::function<double(std::int64_t)>& number_at = nullptr);
Value integers(const Dims& list);
// Reinterprets the elements as another type, without a conversion.
Value retyped(Value value, DataType dtype);
// Gives `value` the types and the `scale_id` of `model`, but not its scales.
Value typed_as(Value value, const Value& model);
// Shrinks to 1 each of `axes` along which a constant only repeats, since broadcasting restores it.
Value unrepeated(Value value, const Dims& axes);
// Returns Value::distinct for a constant of shape `dims` that is computed element-wise from
// `inputs`.
Dims distinct_of(const ValueList& inputs, const Dims& dims);
// Returns the sum of `strides` times the coordinates of a row-major `position` in `dims`.
std::int64_t offset_at(std::int64_t position, const Dims& dims, const Dims& strides);
// Returns the constant of shape `dims` that is found by stepping through `source` from `start`.
Value strided_constant(const Value& source, const Dims& dims, const Dims& strides,
                       std::int64_t start = 0);

}  // namespace millrace::onnx
