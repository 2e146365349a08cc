#include "sim/ir/kinds/field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {
namespace {

Json json_with_params(const FieldValue& value) {
  const Node& node = value.node;
  if (node.is_text()) return *parse_argument(value.text(), node.where());
  Json json = node.json();
  if (node.is_object()) {
    for (const Node& member : node.members())
      json[member.key()] = json_with_params(value.at(member));
  }
  return json;
}

}  // namespace

std::vector<FieldValue> FieldValue::items() const {
  if (!node.is_list()) return {*this};
  std::vector<FieldValue> all;
  for (Node& item : node.items()) all.push_back(at(std::move(item)));
  return all;
}

std::vector<View> FieldValue::views() const {
  std::vector<View> all;
  for (const FieldValue& item : items()) all.push_back(item.view());
  return all;
}

std::size_t FieldValue::choice(std::string_view what,
                               const std::vector<std::string_view>& names) const {
  return find_name(node, what, text(), names);
}

Node FieldValue::with_params() const {
  return node.replaced_by(std::make_shared<Json>(json_with_params(*this)));
}

Json ValueWriter::texts_of(std::span<const View> views) {
  Json texts = Json::array();
  for (const View& view : views) texts.push_back(text_of(view));
  return texts;
}

std::vector<OpField> operator+(std::vector<OpField> first, const std::vector<OpField>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const std::vector<OpField>& fields_of(const OpKind& kind) {
  static std::unordered_map<const OpKind*, std::vector<OpField>> known;
  std::vector<OpField>& all = known[&kind];
  if (all.empty()) {
    if (kind.fields != nullptr) all = kind.fields();
    all = std::move(all) + fields::order() + fields::report();
  }
  return all;
}

const std::vector<std::string_view>& operation_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all{"repeat"};
    for (const OpKind* kind : ops::all()) all.push_back(kind->name);
    return all;
  }();
  return names;
}

std::size_t find_operation(const FieldValue& name, std::string_view what,
                           const std::vector<std::string_view>& names) {
  // These functions are not modelled, and each is one letter from one that is, which must not be
  // offered in its place.
  static constexpr auto lookalikes = std::to_array<std::string_view>(
      {"and", "asin", "atanh", "crelu", "elu", "erfc", "geglu", "glu", "prelu", "reglu", "rrelu",
       "rsqrt", "sign", "sinc", "sinh", "sum", "tan"});
  const std::string text = name.text();
  const std::string lower = boost::to_lower_copy(text);
  if (std::ranges::count(lookalikes, lower) != 0 && std::ranges::count(names, lower) == 0) {
    name.node.fail(
        fmt::format("there is no {} '{}', and none of a like name stands for it", what, text));
  }
  return find_name(name.node, what, text, names);
}

std::string without_parameters(std::string name) {
  std::ranges::replace(name, '$', '_');
  return name;
}

}  // namespace millrace
