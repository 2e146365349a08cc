#pragma once

#include <functional>

#include "sim/frontend/onnx/graph/model.hpp"
#include "sim/ir/view.hpp"

namespace millrace::onnx {

// The elements of a value, and of those that are only reshapes or transposes of it.
struct Storage {
  // In any shape. Empty for a constant, which is declared in whatever order is asked of it.
  View view;
  std::string name;
  std::string writer;              // the node
  std::size_t age = 0;             // larger if written later
  std::map<Dims, View> reordered;  // copies, by the extents and the permutation that made them
};

// What an edge of the graph carries.
struct Value {
  Dims dims;   // as ONNX sees them
  Dims order;  // its axes as they lie in memory, outermost first
  DataType dtype = DataType::f32;
  DataType stored = DataType::f32;  // differs while a dequantisation is owed
  std::string scale_id;             // tells one quantisation from another
  // The scales and zero points that are owed, unless one serves for the whole value. They have its
  // rank, and along each axis an element for each block.
  std::vector<Value> scales;
  // For a constant that repeats itself: how many positions of each axis differ. Otherwise empty.
  Dims distinct;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<const Numbers> numbers;  // of a small constant, row-major by `dims`
  std::vector<Value> items;                // of a sequence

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
// The same elements under another type, without a conversion.
Value retyped(Value value, DataType dtype);
// With the types and the quantisation of `model`, but not its scales.
Value typed_as(Value value, const Value& model);
// A constant without those of its repeats along `axes` that broadcasting gives back.
Value unrepeated(Value value, const Dims& axes);
// The `distinct` of a constant of shape `dims` that is computed element by element from `inputs`.
Dims distinct_of(const ValueList& inputs, const Dims& dims);
// The sum of `strides` times the coordinates of a row-major `position` in `dims`.
std::int64_t offset_at(std::int64_t position, const Dims& dims, const Dims& strides);
// The constant of shape `dims` that is found by stepping through `source` from `start`.
Value strided_constant(const Value& source, const Dims& dims, const Dims& strides,
                       std::int64_t start = 0);

}  // namespace millrace::onnx
