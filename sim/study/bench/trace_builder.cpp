#include "sim/study/bench/trace_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

std::string json_of(std::uint64_t number) {
  return std::to_string(number);
}
std::string json_of(const std::string& text) {
  return '"' + text + '"';
}
std::string json_of(Bytes size) {
  return json_of(to_text(size));
}
std::string json_of(const std::vector<std::string>& texts) {
  return fmt::format(R"(["{}"])", fmt::join(texts, R"(", ")"));
}

std::string operation(std::string_view kind, const TraceBuilder::Fields& fields) {
  std::string text = fmt::format(R"({{ "op": "{}")", kind);
  for (const auto& [key, value] : fields) {
    text += fmt::format(R"(, "{}": {})", key,
                        std::visit([](const auto& each) { return json_of(each); }, value));
  }
  return text + " }";
}

}  // namespace

std::string TraceBuilder::tensor(const std::string& name, const std::string& memory,
                                 const std::vector<std::uint64_t>& shape, std::string_view dtype,
                                 const std::string& values) {
  tensors_.push_back(fmt::format(R"("{}": {{ "shape": [{}], "dtype": "{}", "in": "{}"{}{} }})",
                                 name, fmt::join(shape, ", "), dtype, memory,
                                 values.empty() ? "" : R"(, "values": )", values));
  warming_ops_.push_back(operation(
      "read",
      {{"name", "warm"}, {"tensor", name}, {"size", std::min(4_KiB, Bytes{shape.back()})}}));
  return name;
}

void TraceBuilder::op(std::string_view kind, const Fields& fields) {
  ops_.push_back(operation(kind, fields));
}

void TraceBuilder::repeat(std::uint64_t count, std::string_view kind, const Fields& fields) {
  ops_.push_back(fmt::format(
      "{{ \"op\": \"repeat\", \"count\": {}, \"index\": \"i\", \"ops\": [\n      {}\n    ] }}",
      count, operation(kind, fields)));
}

void TraceBuilder::warm_up() {
  ops_.insert(ops_.begin(), operation("barrier", {}));
  ops_.insert(ops_.begin(), warming_ops_.begin(), warming_ops_.end());
}

std::string TraceBuilder::text(const std::string& description) const {
  return fmt::format(
      "{{\n  \"version\": 1,\n  \"description\": \"{}\",\n  \"tensors\": {{\n    {}\n  }},\n  "
      "\"ops\": [\n    {}\n  ]\n}}\n",
      description, fmt::join(tensors_, ",\n    "), fmt::join(ops_, ",\n    "));
}

}  // namespace millrace
