#define ONNX_NAMESPACE onnx
#define ONNX_ML 1
#include <onnx/onnx_pb.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include <climits>
#include "sim/frontend/onnx/graph/model.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/byte_file.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/files/opened_files.hpp"

namespace millrace::onnx {
namespace {

using ::onnx::TensorProto;

// These fields are newer than Debian's ONNX classes, which keep them only by number.
constexpr int node_overload = 8;
constexpr int function_defaults = 11;
constexpr int function_overload = 13;

std::vector<std::string> newer_field(const google::protobuf::UnknownFieldSet& fields, int number) {
  std::vector<std::string> found;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      found.push_back(field.length_delimited());
    }
  }
  return found;
}

std::string overload_in(const google::protobuf::UnknownFieldSet& fields, int number) {
  const std::vector<std::string> found = newer_field(fields, number);
  return found.empty() ? "" : found.back();
}

template <class Element>
Numbers decode(const std::string& bytes) {
  std::vector<Element> elements(bytes.size() / sizeof(Element));
  if (!elements.empty()) {
    std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(Element));
  }
  return {elements.begin(), elements.end()};
}

Numbers decode_as(int type, const std::string& bytes) {
  switch (type) {
    case TensorProto::FLOAT:
      return decode<float>(bytes);
    case TensorProto::DOUBLE:
      return decode<double>(bytes);
    case TensorProto::INT8:
      return decode<std::int8_t>(bytes);
    case TensorProto::UINT8:
    case TensorProto::BOOL:
      return decode<std::uint8_t>(bytes);
    case TensorProto::INT16:
      return decode<std::int16_t>(bytes);
    case TensorProto::UINT16:
    case TensorProto::FLOAT16:
    case TensorProto::BFLOAT16:
      return decode<std::uint16_t>(bytes);
    case TensorProto::INT32:
    case TensorProto::UINT32:
      return decode<std::int32_t>(bytes);
    case TensorProto::INT64:
    case TensorProto::UINT64:
      return decode<std::int64_t>(bytes);
    default:
      return {};
  }
}

double from_16_bits(int type, double stored) {
  const auto bits = static_cast<std::uint32_t>(to_integer(stored));
  if (type == TensorProto::BFLOAT16) return std::bit_cast<float>(bits << 16U);
  if ((bits & 0x7C00U) == 0x7C00U)
    return std::bit_cast<float>((bits & 0x8000U) << 16U | 0x7F800000U | (bits & 0x3FFU));
  const double size = std::ldexp(std::bit_cast<float>((bits & 0x7FFFU) << 13U), 112);
  return (bits & 0x8000U) != 0 ? -size : size;
}

const std::map<std::int64_t, DataType>& element_types() {
  using enum DataType;
  // The keys are TensorProto's codes, from FLOAT to INT2, without strings and complex numbers.
  static const std::map<std::int64_t, DataType> types{
      {1, f32},  {2, u8},   {3, i8},   {4, i16},  {5, i16},   {6, i32}, {7, i64}, {9, u8},
      {10, f16}, {11, f32}, {12, i32}, {13, i64}, {16, bf16}, {17, f8}, {18, f8}, {19, f8},
      {20, f8},  {21, i4},  {22, i4},  {23, f4},  {24, f8},   {25, i2}, {26, i2}};
  return types;
}

class Converter {
 public:
  explicit Converter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Graph main_graph(const ::onnx::GraphProto& proto) const {
    Graph result = graph(proto);
    for (const auto& declared : proto.input()) {
      if (!result.constants.contains(declared.name())) result.inputs.push_back(input(declared));
    }
    for (const auto& inner : proto.value_info()) {
      const auto& type = inner.type().tensor_type();
      if (type.has_shape() && element_types().contains(type.elem_type())) {
        result.declared[inner.name()] = input(inner);
      }
    }
    return result;
  }

  // Converts a graph without its inputs. A subgraph's inputs come from its node, and need no
  // shapes.
  Graph graph(const ::onnx::GraphProto& proto) const {
    Graph result;
    for (const TensorProto& tensor : proto.initializer()) {
      result.constants[tensor.name()] = constant(tensor);
    }
    for (const auto& sparse : proto.sparse_initializer()) {
      result.constants[sparse.values().name()] = dense(sparse);
    }
    for (const auto& declared : proto.output()) result.outputs.push_back(declared.name());
    for (const auto* list : {&proto.output(), &proto.value_info()}) {
      for (const auto& each : *list) {
        result.declared_ranks[each.name()] = each.type().tensor_type().shape().dim_size();
      }
    }
    for (const auto& each : proto.node()) result.nodes.push_back(node(each));
    return result;
  }

  Function function(const ::onnx::FunctionProto& proto) const {
    Function result{.inputs = {proto.input().begin(), proto.input().end()}};
    result.body.outputs = {proto.output().begin(), proto.output().end()};
    for (const auto& each : proto.node()) result.body.nodes.push_back(node(each));
    for (const std::string& bytes : newer_field(proto.unknown_fields(), function_defaults)) {
      ::onnx::AttributeProto given;
      if (given.ParseFromString(bytes)) result.defaults[given.name()] = attribute(given);
    }
    return result;
  }

 private:
  static Input input(const ::onnx::ValueInfoProto& proto) {
    const auto& type = proto.type().tensor_type();
    if (!type.has_shape()) refuse("the input '{}' is not a tensor with a shape", proto.name());
    Input result{.name = proto.name(), .dtype = data_type_of(type.elem_type())};
    for (const auto& dimension : type.shape().dim()) {
      const bool is_given = dimension.has_dim_value() && dimension.dim_value() >= 0;
      result.dims.push_back(is_given ? dimension.dim_value() : -1);
      result.symbols.push_back(dimension.dim_param());
    }
    return result;
  }

  GraphNode node(const ::onnx::NodeProto& proto) const {
    GraphNode result{.name = proto.name(),
                     .type = proto.op_type(),
                     .domain = proto.domain(),
                     .overload = overload_in(proto.unknown_fields(), node_overload),
                     .inputs = {proto.input().begin(), proto.input().end()},
                     .outputs = {proto.output().begin(), proto.output().end()}};
    for (const auto& each : proto.attribute()) result.attributes[each.name()] = attribute(each);
    return result;
  }

  Attribute attribute(const ::onnx::AttributeProto& proto) const {
    Attribute result{.text = proto.s(), .refers_to = proto.ref_attr_name()};
    for (const std::string& text : proto.strings())
      result.text += (result.text.empty() ? "" : ",") + text;
    Numbers& numbers = result.numbers;
    numbers.insert(numbers.end(), proto.ints().begin(), proto.ints().end());
    numbers.insert(numbers.end(), proto.floats().begin(), proto.floats().end());
    if (proto.has_i() || proto.type() == ::onnx::AttributeProto::INT) {
      numbers = {static_cast<double>(proto.i())};
    }
    if (proto.type() == ::onnx::AttributeProto::FLOAT) numbers = {proto.f()};
    if (proto.has_sparse_tensor()) result.tensor = dense(proto.sparse_tensor());
    if (proto.has_t()) result.tensor = constant(proto.t());
    if (result.tensor && result.tensor->numbers) numbers = *result.tensor->numbers;
    if (proto.has_g()) result.graph = std::make_shared<Graph>(graph(proto.g()));
    return result;
  }

  static Constant dense(const ::onnx::SparseTensorProto& proto) {
    return {{proto.dims().begin(), proto.dims().end()}, data_type_of(proto.values().data_type())};
  }

  Constant constant(const TensorProto& proto) const {
    Constant result{{proto.dims().begin(), proto.dims().end()}, data_type_of(proto.data_type())};
    const std::int64_t count = count_of(result.dims);
    // Weights are not read, but their file is a part of the model, which no output may replace.
    for (const auto& entry : proto.external_data()) {
      if (entry.key() == "location") FileGuard::note_input(folder_ / entry.value());
    }
    if (count > most_numbers) return result;
    const int type = proto.data_type();
    Numbers numbers =
        decode_as(type, proto.data_location() == TensorProto::EXTERNAL ? external_bytes(proto)
                                                                       : proto.raw_data());
    const auto append = [&](const auto& field) {
      numbers.insert(numbers.end(), field.begin(), field.end());
    };
    append(proto.float_data());
    append(proto.double_data());
    append(proto.int32_data());
    append(proto.int64_data());
    append(proto.uint64_data());
    if (type == TensorProto::FLOAT16 || type == TensorProto::BFLOAT16) {
      for (double& number : numbers) number = from_16_bits(type, number);
    }
    if (std::ssize(numbers) == count)
      result.numbers = std::make_shared<Numbers>(std::move(numbers));
    return result;
  }

  // A file of external data need not be there, but it may hold shapes as well as weights.
  std::string external_bytes(const TensorProto& proto) const {
    std::filesystem::path location;
    std::int64_t offset = 0;
    for (const auto& entry : proto.external_data()) {
      const std::string& text = entry.value();
      if (entry.key() == "location") location = std::filesystem::path(text).lexically_normal();
      if (entry.key() == "offset") std::from_chars(text.data(), text.data() + text.size(), offset);
    }
    if (location.empty() || location.is_absolute() || *location.begin() == "..") return "";
    OpenedFiles::note(folder_ / location);
    std::error_code absent;
    if (!std::filesystem::is_regular_file(folder_ / location, absent)) return "";
    const int type = proto.data_type();
    const Bytes size = size_of(type == TensorProto::DOUBLE ? DataType::i64 : data_type_of(type),
                               count_of({proto.dims().begin(), proto.dims().end()}));
    std::string bytes(size.count(), '\0');
    std::ifstream stream(folder_ / location, std::ios::binary);
    return stream.seekg(offset).read(bytes.data(), std::ssize(bytes)) ? bytes : "";
  }

  std::filesystem::path folder_;
};

std::string hash_of(std::ifstream stream) {
  Sha256 hash;
  std::string chunk(1U << 16U, '\0');
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    hash.add({chunk.data(), static_cast<std::size_t>(stream.gcount())});
  }
  return hash.hex();
}

// Scalars and lists do not count, since exporters compute sizes and scales in doubles.
std::optional<std::string> first_tensor_of_doubles(const ::onnx::GraphProto& graph) {
  for (const auto& input : graph.input()) {
    const auto& type = input.type().tensor_type();
    if (type.elem_type() == TensorProto::DOUBLE && type.shape().dim_size() > 0) return input.name();
  }
  for (const TensorProto& tensor : graph.initializer()) {
    if (tensor.data_type() == TensorProto::DOUBLE && tensor.dims_size() > 1) return tensor.name();
  }
  return std::nullopt;
}

::onnx::ModelProto parse(const std::filesystem::path& file) {
  std::ifstream stream = open_for_reading(file);
  if (std::error_code unknown; std::filesystem::file_size(file, unknown) > INT_MAX && !unknown) {
    refuse("it is larger than the format's limit of 2 GiB; save its weights as external data");
  }
  ::onnx::ModelProto proto;
  const google::protobuf::LogSilencer quiet;
  if (proto.ParseFromIstream(&stream) && proto.has_graph()) return proto;
  std::string start(32, '\0');
  open_for_reading(file).read(start.data(), std::ssize(start));
  if (start.starts_with("version https://git-lfs")) {
    refuse("this is a Git LFS pointer, not the model; fetch that with 'git lfs pull'");
  }
  refuse("this is not an ONNX model, or it is cut short");
}

}  // namespace

DataType data_type_of(std::int64_t code) {
  const auto& types = element_types();
  const auto found = types.find(code);
  if (found == types.end()) {
    refuse("the element type {} is not modelled; only real numbers and truth values are", code);
  }
  return found->second;
}

Model load_model(const std::filesystem::path& file) {
  const ::onnx::ModelProto proto = parse(file);
  const Converter convert(file.parent_path());
  Model model{.graph = convert.main_graph(proto.graph()),
              .sha256 = hash_of(open_for_reading(file)),
              .tensor_of_doubles = first_tensor_of_doubles(proto.graph())};
  for (const auto& each : proto.functions()) {
    const std::string overload = overload_in(each.unknown_fields(), function_overload);
    model.functions[function_key(each.domain(), each.name(), overload)] = convert.function(each);
  }
  if (proto.opset_import().empty()) refuse("it names no opset; it may be cut short");
  model.opset = INT64_MAX;
  for (const auto& set : proto.opset_import()) {
    if (set.domain().empty() || set.domain() == "ai.onnx") model.opset = set.version();
  }
  return model;
}

}  // namespace millrace::onnx
