#include "sim/cli/schema/documents.hpp"
#include "sim/cli/schema/terms.hpp"
#include "sim/result/result_layout.hpp"

namespace millrace::schema {
namespace {

Json result_values(const ResultKey& key) {
  using enum KeyKind;
  if (key.name == "config") return defined("config");
  if (key.kind == number) return of_type("number");
  if (key.kind == text) return of_type("string");
  if (key.kind == open) return of_type("object");
  Fields fields;
  if (key.name.empty()) fields.push_back(head_fields().front());
  for (const ResultKey& member : key.members) {
    fields.push_back({member.name, result_values(member), member.definition});
  }
  const Json one = object_of(fields);
  return key.kind == entries ? map_of(one) : key.kind == list ? list_of(one) : one;
}

}  // namespace

Json result() {
  Json schema = result_values(result_layout());
  schema["required"] = Names{"workload", "config", "time_ns", "ops"};
  schema["definitions"] = config_definitions();
  return schema;
}

}  // namespace millrace::schema
