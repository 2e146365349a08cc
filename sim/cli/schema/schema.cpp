#include "sim/cli/schema/schema.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "sim/cli/schema/documents.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/json/json_text.hpp"

namespace millrace {
namespace {

constexpr auto kinds = std::to_array<std::pair<const char*, Json (*)()>>({
    {"config", schema::config},
    {"device", schema::device},
    {"workload", schema::workload},
    {"study", schema::study},
    {"baseline", schema::baseline},
    {"measurements", schema::measurements},
    {"result", schema::result},
});

}  // namespace

std::vector<std::string> schema_kinds() {
  std::vector<std::string> names;
  for (const auto& [name, make] : kinds) names.emplace_back(name);
  return names;
}

std::string schema_text(const std::string& kind) {
  for (const auto& [name, make] : kinds) {
    if (name != kind) continue;
    // VS Code refuses comments in a .json file unless its schema allows them.
    Json document{{"$schema", "http://json-schema.org/draft-07/schema#"},
                  {"title", "Millrace " + kind},
                  {"allowComments", true}};
    document.update(make());
    return json_text(document, 1) + '\n';
  }
  throw InputError("KIND", unknown_name("kind of file", kind, schema_kinds()));
}

}  // namespace millrace
