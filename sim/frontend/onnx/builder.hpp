#pragma once

#include "sim/frontend/network.hpp"
#include "sim/frontend/onnx/value.hpp"

namespace millrace::onnx {

// The data types that are simulated in place of the file's.
struct Precision {
  std::optional<DataType> for_floats;
  std::optional<DataType> for_quantised;
  bool floats_are_integers = false;  // Deeploy stores its integer networks as floats.

  DataType held(DataType dtype) const;
};

// Maps ONNX values to a network's tensors, and names the operations on them after their node.
class Builder {
 public:
  Builder(Network& network, const Precision& precision)
      : network_(network), precision_(precision) {}

  const Precision& precision() const { return precision_; }
  void begin_node(const std::string& name, const std::string& where);

  Value input(const Input& input);
  void output(const Value& value);

  // Declares a value for an operation to write. Its view has `shape`, if that is given.
  Value fresh(const Dims& dims, const Dims& order, DataType dtype, const Dims& shape = {});
  // Returns a view of `shape` with the value's axes in `order`. It moves the elements if it must.
  View place(const Value& value, const Dims& order, const Dims& shape);
  View place(const Value& value, const Dims& order) {
    return place(value, order, picked(value.dims, order));
  }
  bool is_in_place(const Value& value, const Dims& order, const Dims& shape) const;
  // Returns the same value, laid out in `order`.
  Value arranged(Value value, const Dims& order);
  // Declares a constant as a tensor in `order`, so that it can be sliced and computed on at run
  // time. Any other value is returned as it is.
  Value stored(Value value, const Dims& order);
  View reshaped(const View& view, const Dims& shape);
  // Returns indices below `rows` for `op`, with values from which the simulation takes addresses.
  View indices(const Value& value, std::int64_t rows, Operation& op);

  void emit(Operation op);
  void emit(std::string_view function, std::vector<View> inputs, const View& output);
  void copy(const View& from, const View& to);

 private:
  View declare(const std::string& name, const Dims& shape, DataType dtype, Role role,
               std::shared_ptr<const Values> values = nullptr);
  View transposed(const View& view, const Dims& extents, const Dims& permutation);
  std::shared_ptr<const Values> uniform_values();

  Network& network_;
  Precision precision_;
  std::string node_;
  std::string where_;
  bool node_has_row_ = false;
  std::size_t count_ = 0;
  std::uint64_t seed_ = 0;
};

Dims dims_of(const View& view);

}  // namespace millrace::onnx
