#include "sim/frontend/hugging_face/config_values.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "sim/io/files/text_file.hpp"

namespace millrace {

std::optional<Node> find_any(const Node& object, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (std::optional<Node> node = object.find(key)) return node;
  }
  return std::nullopt;
}

bool flag_or(const Node& object, std::string_view key, bool fallback) {
  const std::optional<Node> node = object.find(key);
  return node ? node->flag() : fallback;
}

std::uint64_t size_in(const Node& node, std::uint64_t min) {
  return whole_number(node, node.number(), min, largest_model_size);
}

bool is_truthy(const Node& node) {
  if (node.is_number()) return node.number() != 0;
  if (node.is_text()) return !node.text().empty() && !boost::iequals(node.text(), "false");
  if (node.is_list()) return node.size() != 0;
  if (node.is_object()) return !node.members().empty();
  return !node.is_null() && node.flag();
}

std::size_t modelled_choice(const Node& node, std::string_view what,
                            const std::vector<std::string_view>& names) {
  const std::string text = trimmed(node.text());
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (boost::iequals(names[i], text)) return i;
  }
  node.fail(fmt::format("the {} '{:.80}' is not modelled, and no other stands for it. Modelled: {}",
                        what, text, fmt::join(names, ", ")));
}

DataType torch_dtype(const Node& name) {
  constexpr std::array types{DataType::bf16, DataType::f16, DataType::f32,
                             DataType::f8,   DataType::f8,  DataType::i8};
  return types.at(
      modelled_choice(name, "data type",
                      {"bfloat16", "float16", "float32", "float8_e4m3fn", "float8_e5m2", "int8"}));
}

void refuse_keys(const Node& object, std::initializer_list<UnmodelledKey> keys) {
  for (const auto& [key, what] : keys) {
    const std::optional<Node> node = object.find(key);
    if (node && is_truthy(*node)) node->fail(fmt::format("{} is not modelled", what));
  }
}

Node text_model_of(const Node& config) {
  return config.find("text_config").value_or(config);
}

}  // namespace millrace
