#include "sim/frontend/hugging_face/family.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "sim/frontend/hugging_face/config_values.hpp"
#include "sim/frontend/hugging_face/families.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

const Node& described_families() {
  static const Node all(parse_json(family_descriptions, "families"), "families");
  return all;
}

std::string plain_text(const Node& value) {
  return value.is_text() ? value.text() : value.json().dump();
}

// Models such as Kimi K2 have a type of their own, and name the class whose code they run.
std::optional<std::string> type_by_class(const Node& text) {
  const std::optional<Node> classes = text.find("architectures");
  if (!classes || classes->size() == 0) return std::nullopt;
  for (const std::string& type : model_types()) {
    const std::optional<Node> name = described_families().at(type).find("class");
    if (name && name->text() == classes->item(0).text()) return type;
  }
  return std::nullopt;
}

std::string type_of(const Node& config) {
  const std::vector<std::string> types = model_types();
  const auto is_known = [&](const std::string& name) {
    return std::ranges::count(types, name) != 0;
  };
  // A family with a `section` takes the whole of a config that has several models.
  if (const auto whole = config.find("model_type");
      whole && is_known(whole->text()) && described_families().at(whole->text()).find("section")) {
    return whole->text();
  }
  const Node text = text_model_of(config);
  const bool is_implied = !text.find("model_type");
  const Node type = (is_implied ? config : text).at("model_type");
  const std::string& name = type.text();
  if (is_known(name)) return name;
  constexpr std::string_view suffix = "_text";
  if (std::string stem = name.substr(0, name.size() - suffix.size());
      name.ends_with(suffix) && is_known(stem)) {
    return stem;
  }
  if (const auto wrapped = described_families().at("_wrappers").find(name); wrapped && is_implied) {
    return wrapped->text();
  }
  if (const std::optional<std::string> by_class = type_by_class(text)) return *by_class;
  return types.at(modelled_choice(type, "model type", {types.begin(), types.end()}));
}

}  // namespace

std::vector<std::string> model_types() {
  std::vector<std::string> types;
  for (const Node& entry : described_families().members()) {
    if (!entry.key().starts_with('_')) types.push_back(entry.key());
  }
  return types;
}

Family::Family(const Node& config) : Family(config, type_of(config)) {}

Family::Family(const Node& config, std::string name)
    : top_(config), config_(text_model_of(config)), name_(std::move(name)) {
  apply(described_families().at(name_));
  if (const std::optional<Node> section = find("section")) {
    // Older files have a second form of the section, which transformers lets win.
    config_ = find_any(top_, {section->text() + "_dict", section->text()})
                  .value_or(top_.replaced_by(std::make_shared<Json>(Json::object())));
  }
  for (const Node& condition : std::vector(conditions_)) {
    const std::size_t equals = condition.key().find('=');
    const std::optional<Node> value = config_.find(condition.key().substr(0, equals));
    if (value && plain_text(*value) == condition.key().substr(equals + 1)) apply(condition);
  }
  for (const Node& needs : needs_) check_needs(needs);
}

std::string Family::title() const {
  return name_.starts_with('_') ? fmt::format("the encoder of '{}'", type_of(top_))
                                : fmt::format("'{}'", name_);
}

void Family::apply(const Node& entry) {
  const std::optional<Node> parent = entry.find("like");
  if (parent) apply(described_families().at(parent->text()));
  const bool declares = entry.key() == "_any";
  for (const Node& item : entry.members()) {
    if (item.key() == "names") {
      for (const Node& name : item.members()) names_[name.key()] = name.text();
    } else if (item.key() == "when") {
      std::ranges::copy(item.members(), std::back_inserter(conditions_));
    } else if (item.key() == "needs") {
      needs_.push_back(item);
    } else if (item.key() != "like") {
      Property& property = declares ? properties_[item.key()] : properties_.at(item.key());
      property.fallback = item.is_list() ? item.item(item.size() - 1) : item;
      if (!item.is_list()) continue;
      property.keys.clear();
      for (std::size_t i = 0; i + 1 < item.size(); ++i)
        property.keys.push_back(item.item(i).text());
    }
  }
}

void Family::check_needs(const Node& needs) const {
  for (const Node& need : needs.members()) {
    const std::optional<Node> value = config_.find(need.key());
    if (!value || plain_text(*value) == plain_text(need)) continue;
    value->fail(fmt::format("'{:.80}' is not modelled; only '{}' is", plain_text(*value),
                            plain_text(need)));
  }
}

// Returns nothing if the key is absent. A null counts as present, and at() reports a key that
// differs only in case or blanks.
std::optional<Node> Family::member(std::string_view key) const {
  const std::vector<Node> members = config_.members();
  for (const Node& each : members) {
    if (each.key() == key) return each;
  }
  for (const Node& each : members) {
    if (boost::iequals(trimmed(each.key()), key)) return config_.at(key);
  }
  return std::nullopt;
}

// Returns the first key's value that is not null, or else a null that the config has.
std::optional<Node> Family::given(const std::string& property) const {
  std::optional<Node> found;
  for (const std::string& key : properties_.at(property).keys) {
    std::optional<Node> value = member(key);
    if (value && !value->is_null()) return value;
    if (value) found = std::move(value);
  }
  return found;
}

Node Family::given_or_default(const std::string& property) const {
  const std::optional<Node> value = given(property);
  return value && !value->is_null() ? *value : *properties_.at(property).fallback;
}

std::optional<Node> Family::find(const std::string& property) const {
  const Node value = given(property).value_or(*properties_.at(property).fallback);
  return value.is_null() ? std::nullopt : std::optional(value);
}

// A multimodal config may keep its text model's flags at the top.
bool Family::flag(const std::string& property) const {
  if (!given(property)) {
    for (const std::string& key : properties_.at(property).keys) {
      if (const std::optional<Node> outer = top_.find(key)) return outer->flag();
    }
  }
  return given_or_default(property).flag();
}

std::string Family::text(const std::string& property) const {
  return given_or_default(property).text();
}

std::uint64_t Family::size(const std::string& property) const {
  if (!given(property) && !find(property)) fail(property, "this model needs the key");
  return size_in(given(property).value_or(*properties_.at(property).fallback));
}

std::uint64_t Family::size_or(const std::string& property, std::uint64_t if_null) const {
  const std::optional<Node> value = find(property);
  return value ? size_in(*value) : if_null;
}

std::uint64_t Family::size_or_derived(const std::string& property, std::uint64_t derived) const {
  return properties_.at(property).fallback->is_null() ? size_or(property, derived) : size(property);
}

std::uint64_t Family::count(const std::string& property) const {
  const std::optional<Node> value = find(property);
  return value ? size_in(*value, 0) : 0;
}

std::optional<std::string> Family::defaulted(const std::string& property) const {
  const auto& [keys, fallback] = properties_.at(property);
  if (keys.empty() || given(property) || fallback->is_null()) return std::nullopt;
  return fmt::format("{} {}", keys.back(), plain_text(*fallback));
}

bool Family::reads(std::string_view key) const {
  return std::ranges::any_of(properties_, [key](const auto& entry) {
    return std::ranges::count(entry.second.keys, key) != 0;
  });
}

void Family::fail(const std::string& property, const std::string& message) const {
  if (const std::optional<Node> value = given(property)) value->fail(message);
  const std::vector<std::string>& keys = properties_.at(property).keys;
  if (keys.empty()) config_.fail(message);
  config_.fail_at(keys.back(), message);
}

}  // namespace millrace
