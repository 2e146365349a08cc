#include "sim/cli/schema/terms.hpp"

#include <fmt/format.h>

#include <cctype>

#include "sim/io/files/catalog.hpp"
#include "sim/io/quantity.hpp"

namespace millrace::schema {
namespace {

std::string any_name_pattern(const Names& names) {
  std::string pattern;
  for (const std::string_view name : names) pattern += "|" + in_any_case(name);
  return "(" + pattern.erase(0, 1) + ")";
}

}  // namespace

Json anything() {
  return Json::object();
}

Json of_type(const char* type) {
  return {{"type", type}};
}

Json flag() {
  return any_of({of_type("boolean"), text_matching(any_name_pattern({"true", "false"}))});
}

Json whole_number(std::uint64_t min, std::uint64_t max) {
  Json schema{{"type", "integer"}, {"minimum", min}};
  if (max != unbounded) schema["maximum"] = max;
  return schema;
}

Json text_matching(const std::string& pattern) {
  return {{"type", "string"}, {"pattern", fmt::format(R"(^\s*({})\s*$)", pattern)}};
}

// The list is for an editor's completion, and the pattern allows any letter case.
Json named(const Names& names) {
  return any_of({Json{{"enum", names}}, text_matching(any_name_pattern(names))});
}

Json quantity(const UnitSystem& units, const std::string& suffix) {
  Names names;
  for (const UnitName& unit : units.units) names.push_back(unit.name);
  constexpr const char* not_bits = "(?![A-Z][a-zA-Z]*b)";
  Json schema =
      text_matching(number_pattern + R"(\s*)" + not_bits + any_name_pattern(names) + suffix);
  // VS Code shows this instead of the pattern.
  schema["patternErrorMessage"] = "Expected a number with its unit: " + units.unit_names() + ".";
  return schema;
}

Json percentage() {
  return text_matching(number_pattern + R"(\s*%)");
}

Json name_or_path(const Catalog& catalog) {
  return {{"type", "string"}, {"examples", catalog.names()}};
}

Json any_of(const std::vector<Json>& alternatives) {
  Json all = Json::array();
  for (const Json& each : alternatives) {
    if (each.size() == 1 && each.contains("anyOf")) {
      all.insert(all.end(), each["anyOf"].begin(), each["anyOf"].end());
    } else {
      all.push_back(each);
    }
  }
  return {{"anyOf", all}};
}

// Null is added to the type where possible, since one more alternative would blur a validator's
// messages.
Json or_null(Json schema) {
  if (schema.contains("type")) {
    if (schema["type"].is_string()) schema["type"] = Json::array({schema["type"], "null"});
  } else if (schema.contains("anyOf")) {
    schema["anyOf"].push_back(of_type("null"));
  } else if (schema.contains("$ref")) {
    return any_of({schema, of_type("null")});
  }
  return schema;
}

Json list_of(Json item) {
  return {{"type", "array"}, {"items", std::move(item)}};
}

Json one_or_list_of(const Json& item) {
  return any_of({item, list_of(item)});
}

Json map_of(Json value) {
  return {{"type", "object"}, {"additionalProperties", std::move(value)}};
}

Json defined(const std::string& path) {
  return {{"$ref", "#/definitions/" + path}};
}

Field required(std::string key, Json schema, std::string description) {
  return {std::move(key), std::move(schema), std::move(description), true};
}

Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Json object_of(const Fields& fields) {
  Json object = map_of(false);
  for (const Field& field : fields) {
    Json schema = field.is_required ? field.schema : or_null(field.schema);
    // Draft 7 ignores a description beside a reference, so the reference is wrapped.
    if (schema.contains("$ref")) schema = any_of({schema});
    if (!field.description.empty()) schema["description"] = field.description;
    object["properties"][field.key] = std::move(schema);
    if (field.is_required) object["required"].push_back(field.key);
  }
  return object;
}

Fields head_fields() {
  return {{"$schema", of_type("string"), "Where an editor finds this schema."},
          {"version", any_of({whole_number(1, 1), text_matching("1")}), "Of the format."},
          {"description", of_type("string"), "One line."}};
}

std::string in_any_case(std::string_view text) {
  std::string pattern;
  for (const unsigned char c : text) {
    const auto upper = static_cast<char>(std::toupper(c));
    const auto lower = static_cast<char>(std::tolower(c));
    pattern += upper == lower ? std::string{lower} : std::string{'[', lower, upper, ']'};
  }
  return pattern;
}

}  // namespace millrace::schema
