#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace millrace::test {

// Writes a small ONNX model. Lists of names, extents and attributes are separated by spaces.
class OnnxFile {
 public:
  enum Type { f32 = 1, u8 = 2, i8 = 3, i32 = 6, i64 = 7, f16 = 10, f64 = 11, i4 = 22 };

  explicit OnnxFile(int opset = 17);

  // An extent that is not a number is a symbol.
  OnnxFile& input(const std::string& name, const std::string& extents, Type type = f32);
  // As the inputs of a subgraph may be.
  OnnxFile& shapeless_input(const std::string& name);
  // Without values.
  OnnxFile& weights(const std::string& name, const std::string& extents, Type type = f32);
  OnnxFile& integers(const std::string& name, const std::vector<std::int64_t>& list);
  OnnxFile& floats(const std::string& name, const std::vector<float>& list);
  OnnxFile& scalar(const std::string& name, double value, Type type = f32);
  // Integers that are kept in another file.
  OnnxFile& external(const std::string& name, int count, const std::string& file, int offset);
  // `type` may be "domain:type", and "-" leaves an input out. An attribute is "pads=1,1,1,1",
  // "mode=linear", or "axis=@name" for one of the function around it.
  OnnxFile& node(const std::string& type, const std::string& inputs, const std::string& outputs,
                 const std::string& attributes = "");
  // The nodes of `body` as a function of the domain "local".
  OnnxFile& function(const std::string& name, const std::string& inputs, const OnnxFile& body);
  // Gives the last node a graph.
  OnnxFile& branch(const std::string& attribute, const OnnxFile& body);

  // Each graph's output is "y".
  std::string bytes() const;
  // Returns the path, which is new each time.
  std::string save() const;

 private:
  std::shared_ptr<::onnx::ModelProto> model_;
};

}  // namespace millrace::test
