#pragma once

#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "sim/io/json/json.hpp"

namespace millrace {
struct Catalog;
struct UnitSystem;
}  // namespace millrace

// These are the terms of JSON Schema, draft 7, from which each file's schema is built.
namespace millrace::schema {

using Names = std::vector<std::string_view>;

inline constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

Json anything();
Json of_type(const char* type);
Json flag();
Json whole_number(std::uint64_t min, std::uint64_t max = unbounded);
// The pattern must match the whole text, apart from blanks at its ends.
Json text_matching(const std::string& pattern);
// Accepts one of the names, in any letter case.
Json named(const Names& names);
// Accepts a number with one of the units, followed by what matches `suffix`.
Json quantity(const UnitSystem& units, const std::string& suffix = "");
// Accepts a text such as "5%".
Json percentage();
// Accepts a shipped name, which editors then offer, or a path.
Json name_or_path(const Catalog& catalog);
Json any_of(const std::vector<Json>& alternatives);
Json or_null(Json schema);
Json list_of(Json item);
Json one_or_list_of(const Json& item);
// Accepts an object whose keys the user chooses.
Json map_of(Json value);
// Refers to what stands under this path in the document's `definitions`.
Json defined(const std::string& path);

struct Field {
  std::string key;
  Json schema;
  std::string description;
  bool is_required = false;
};
using Fields = std::vector<Field>;

Field required(std::string key, Json schema, std::string description);
Fields operator+(Fields first, const Fields& second);
// Accepts an object with no other keys. As in the readers, null stands for a key left out.
Json object_of(const Fields& fields);
// Returns the fields that any document may have: `$schema`, `version` and `description`.
Fields head_fields();

// Returns a pattern that matches the text in any letter case.
std::string in_any_case(std::string_view text);
inline const std::string number_pattern = R"(\+?[0-9.]+([eE][-+]?[0-9]+)?)";

}  // namespace millrace::schema
