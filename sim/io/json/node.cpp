#include "sim/io/json/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

Node::Node(JsonPtr document, std::string origin)
    : Node(std::move(document),
           Origin([name = std::move(origin)](const std::string&) { return name; })) {}

Node::Node(JsonPtr document, Origin origin, std::string path)
    : value_(std::move(document)),
      origin_(std::make_shared<Origin>(std::move(origin))),
      path_(std::move(path)) {}

Node Node::replaced_by(JsonPtr value) const {
  Node node = *this;
  node.value_ = std::move(value);
  return node;
}

Node Node::child(const Json& value, std::string path, std::string key) const {
  Node node = replaced_by(JsonPtr(value_, &value));
  node.path_ = std::move(path);
  node.key_ = std::move(key);
  return node;
}

std::string Node::path_of(std::string_view key) const {
  return (path_.empty() ? std::string() : path_ + ".").append(key);
}

std::string Node::where_at(const std::string& path) const {
  return path.empty() ? (*origin_)(path) : (*origin_)(path) + ": " + path;
}

void Node::fail(const std::string& message) const {
  throw InputError(where(), message);
}

void Node::fail_at(std::string_view key, const std::string& message) const {
  throw InputError(where_at(path_of(key)), message);
}

void Node::expected(std::string_view what) const {
  constexpr std::size_t longest = 80;
  std::string shown = json_text(*value_);
  if (shown.size() > longest) shown = shown.substr(0, longest) + "...";
  fail(fmt::format("got {}; expected {}", shown, what));
}

bool Node::is_null() const {
  return value_->is_null();
}
bool Node::is_flag() const {
  return value_->is_boolean();
}
bool Node::is_number() const {
  return value_->is_number();
}
bool Node::is_text() const {
  return value_->is_string();
}
bool Node::is_list() const {
  return value_->is_array();
}
bool Node::is_object() const {
  return value_->is_object();
}

bool Node::flag() const {
  // A Python script writes a flag with a capital, as in --set pcie.ecrc=True.
  if (is_text() && boost::iequals(trimmed(text()), "true")) return true;
  if (is_text() && boost::iequals(trimmed(text()), "false")) return false;
  if (!is_flag()) expected("true or false");
  return value_->get<bool>();
}

long double Node::number() const {
  if (!is_number()) expected("a number");
  return value_->get<long double>();
}

const std::string& Node::text() const {
  if (!is_text()) expected("a string");
  return value_->get_ref<const std::string&>();
}

std::size_t Node::size() const {
  if (!is_list()) expected("a list");
  return value_->size();
}

Node Node::item(std::size_t index) const {
  return child(value_->at(index), fmt::format("{}[{}]", path_, index), {});
}

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  nodes.reserve(size());
  for (std::size_t index = 0; index < size(); ++index) nodes.push_back(item(index));
  return nodes;
}

std::vector<Node> Node::members() const {
  if (!is_object()) expected("an object");
  std::vector<Node> nodes;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    nodes.push_back(child(value, path_of(key), key));
  }
  return nodes;
}

std::optional<Node> Node::find(std::string_view key) const {
  if (!is_object()) expected("an object");
  for (const auto& [name, value] : value_->get_ref<const Json::object_t&>()) {
    if (name == key && !value.is_null()) return child(value, path_of(key), name);
  }
  return std::nullopt;
}

Node Node::at(std::string_view key) const {
  std::optional<Node> member = find(key);
  if (member) return std::move(*member);
  for (const Node& other : members()) {
    if (!other.is_null() && boost::iequals(trimmed(other.key()), key)) {
      other.fail(fmt::format("write this key as '{}'", key));
    }
  }
  fail(fmt::format("the key '{}' is missing", key));
}

void Node::allow_only(const std::vector<std::string_view>& keys) const {
  if (!is_object()) expected("an object");
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    if (std::ranges::find(keys, key) == keys.end()) {
      fail_at(key, unknown_name("key", key, {keys.begin(), keys.end()}));
    }
  }
}

std::size_t Node::choice(std::string_view what, const std::vector<std::string_view>& names) const {
  return find_name(*this, what, text(), names);
}

std::size_t find_name(const Node& node, std::string_view what, std::string_view text,
                      const std::vector<std::string_view>& names) {
  auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [clean = trimmed(text)](std::string_view name) {
      return boost::iequals(name, clean);
    });
  }
  if (found == names.end()) node.fail(unknown_name(what, text, {names.begin(), names.end()}));
  return found - names.begin();
}

std::uint64_t whole_number(const Node& node, long double value, std::uint64_t min,
                           std::uint64_t max) {
  if (value >= min && value <= max && value == std::floor(value)) {
    return static_cast<std::uint64_t>(value);
  }
  const std::string range = fmt::format("a whole number from {} to {}", min, max);
  if (node.is_number()) node.expected(range);
  node.expected(fmt::format("{}, not {}", range, static_cast<double>(value)));
}

void check_version(const Node& document) {
  const std::optional<Node> version = document.find("version");
  if (!version) return;
  const long double number =
      version->is_text() ? parse_number(trimmed(version->text())).value_or(0) : version->number();
  if (number != 1) version->expected(number > 1 ? "1; this file needs a newer millrace" : "1");
}

}  // namespace millrace
