#include "tests/sim/support/onnx_file.hpp"

#define ONNX_NAMESPACE onnx
#define ONNX_ML 1
#include <onnx/onnx_pb.h>

#include <sstream>

#include "tests/sim/support/scratch.hpp"

namespace millrace::test {
namespace {

std::vector<std::string> words(const std::string& text, char separator = ' ') {
  std::vector<std::string> all;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) all.push_back(word);
  return all;
}

bool is_number(const std::string& word) {
  return word.find_first_not_of("-0123456789,") == std::string::npos;
}

::onnx::TensorProto& last_weights(::onnx::ModelProto& model) {
  return *model.mutable_graph()->mutable_initializer()->rbegin();
}

}  // namespace

OnnxFile::OnnxFile(int opset) : model_(std::make_shared<::onnx::ModelProto>()) {
  model_->set_ir_version(8);
  model_->add_opset_import()->set_version(opset);
  model_->mutable_graph()->add_output()->set_name("y");
}

OnnxFile& OnnxFile::input(const std::string& name, const std::string& extents, Type type) {
  auto& declared = *model_->mutable_graph()->add_input();
  declared.set_name(name);
  auto& tensor = *declared.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  auto& shape = *tensor.mutable_shape();
  for (const std::string& word : words(extents)) {
    if (is_number(word)) {
      shape.add_dim()->set_dim_value(std::stoll(word));
    } else {
      shape.add_dim()->set_dim_param(word);
    }
  }
  return *this;
}

OnnxFile& OnnxFile::shapeless_input(const std::string& name) {
  model_->mutable_graph()->add_input()->set_name(name);
  return *this;
}

OnnxFile& OnnxFile::weights(const std::string& name, const std::string& extents, Type type) {
  auto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(type);
  for (const std::string& word : words(extents)) tensor.add_dims(std::stoll(word));
  return *this;
}

OnnxFile& OnnxFile::integers(const std::string& name, const std::vector<std::int64_t>& list) {
  weights(name, std::to_string(list.size()), i64);
  last_weights(*model_).set_raw_data(list.data(), list.size() * sizeof(std::int64_t));
  return *this;
}

OnnxFile& OnnxFile::floats(const std::string& name, const std::vector<float>& list) {
  weights(name, std::to_string(list.size()));
  last_weights(*model_).mutable_float_data()->Add(list.begin(), list.end());
  return *this;
}

OnnxFile& OnnxFile::scalar(const std::string& name, double value, Type type) {
  weights(name, "", type);
  auto& tensor = last_weights(*model_);
  if (type == f32) {
    tensor.add_float_data(static_cast<float>(value));
  } else if (type == i64) {
    tensor.add_int64_data(static_cast<std::int64_t>(value));
  } else {
    tensor.add_int32_data(static_cast<std::int32_t>(value));
  }
  return *this;
}

OnnxFile& OnnxFile::external(const std::string& name, int count, const std::string& file,
                             int offset) {
  weights(name, std::to_string(count), i64);
  auto& tensor = last_weights(*model_);
  tensor.set_data_location(::onnx::TensorProto::EXTERNAL);
  const auto add = [&](const std::string& key, const std::string& value) {
    auto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  };
  add("location", file);
  add("offset", std::to_string(offset));
  return *this;
}

OnnxFile& OnnxFile::node(const std::string& type, const std::string& inputs,
                         const std::string& outputs, const std::string& attributes) {
  auto& added = *model_->mutable_graph()->add_node();
  const std::vector<std::string> parts = words(type, ':');
  added.set_op_type(parts.back());
  if (parts.size() > 1) added.set_domain(parts[0]);
  for (const std::string& word : words(inputs)) added.add_input(word == "-" ? "" : word);
  for (const std::string& word : words(outputs)) added.add_output(word);
  for (const std::string& word : words(attributes)) {
    auto& attribute = *added.add_attribute();
    const std::string value = word.substr(word.find('=') + 1);
    attribute.set_name(word.substr(0, word.find('=')));
    if (value[0] == '@') {
      attribute.set_ref_attr_name(value.substr(1));
    } else if (!is_number(value)) {
      attribute.set_s(value);
    } else if (value.find(',') == std::string::npos) {
      attribute.set_i(std::stoll(value));
    } else {
      for (const std::string& item : words(value, ',')) attribute.add_ints(std::stoll(item));
    }
  }
  return *this;
}

OnnxFile& OnnxFile::function(const std::string& name, const std::string& inputs,
                             const OnnxFile& body) {
  auto& added = *model_->add_functions();
  added.set_domain("local");
  added.set_name(name);
  for (const std::string& word : words(inputs)) added.add_input(word);
  added.add_output("y");
  *added.mutable_node() = body.model_->graph().node();
  return *this;
}

OnnxFile& OnnxFile::branch(const std::string& attribute, const OnnxFile& body) {
  auto& added = *model_->mutable_graph()->mutable_node()->rbegin()->add_attribute();
  added.set_name(attribute);
  *added.mutable_g() = body.model_->graph();
  return *this;
}

std::string OnnxFile::bytes() const {
  return model_->SerializeAsString();
}

std::string OnnxFile::save() const {
  static int saved = 0;
  return write_scratch("model" + std::to_string(saved++) + ".onnx", bytes());
}

}  // namespace millrace::test
