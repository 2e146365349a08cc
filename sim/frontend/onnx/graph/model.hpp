#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "models/core/data_type.hpp"
#include "sim/frontend/onnx/dims.hpp"

// These plain structures hold an ONNX file, so that only load.cpp needs the protobuf headers.
namespace millrace::onnx {

using Numbers = std::vector<double>;

// Larger constants are weights, whose values have no bearing on shapes or time.
inline constexpr std::int64_t most_numbers = 1 << 16;

struct Constant {
  Dims dims;
  DataType dtype = DataType::f32;
  std::shared_ptr<const Numbers> numbers;  // It is null if the values are absent or too many.
};

struct Graph;

struct Attribute {
  Numbers numbers;
  std::string text;  // A list of texts has commas between them.
  std::optional<Constant> tensor;
  std::shared_ptr<const Graph> graph;
  std::string refers_to;  // This names an attribute of the enclosing function.
};
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct GraphNode {
  std::string name;
  std::string type;
  std::string domain;
  std::string overload;
  // An omitted input or output has an empty name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
  bool is_stand_in = false;  // The user mapped an unmodelled operator to this type.

  bool is_recurrent() const { return type == "LSTM" || type == "GRU" || type == "RNN"; }
  std::string input(std::size_t i) const { return i < inputs.size() ? inputs[i] : ""; }
};

struct Input {
  std::string name;
  DataType dtype = DataType::f32;
  Dims dims;                         // An extent is -1 where the file gives no number.
  std::vector<std::string> symbols;  // Each dimension has its symbolic name here, if any.
  bool is_weights = false;
  bool is_channels_last = false;
  bool is_cut = false;         // The user named it in `from`.
  std::size_t batch_axis = 0;  // Unless symbols say otherwise, a batch lies on this axis.
};

struct Graph {
  std::vector<GraphNode> nodes;
  std::vector<Input> inputs;  // Inputs that have an initialiser are left out.
  std::vector<std::string> outputs;
  std::map<std::string, Constant> constants;
  std::map<std::string, std::size_t> declared_ranks;
  std::map<std::string, Input> declared;  // The file states these inner tensors' shapes.
};

struct Function {
  std::vector<std::string> inputs;
  Graph body;
  Attributes defaults;
};

struct Model {
  Graph graph;
  std::map<std::string, Function> functions;
  std::int64_t opset = 0;
  std::string sha256;
  std::optional<std::string> tensor_of_doubles;  // This names the first input or matrix of doubles.
};

inline std::string function_key(const std::string& domain, const std::string& name,
                                const std::string& overload) {
  return domain + ":" + name + ":" + overload;
}

// Returns the DataType that is nearest to a TensorProto.DataType.
DataType data_type_of(std::int64_t code);

Model load_model(const std::filesystem::path& file);

}  // namespace millrace::onnx
