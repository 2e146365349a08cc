#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "sim/cli/schema/documents.hpp"
#include "sim/cli/schema/terms.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/quantity.hpp"
#include "sim/study/study.hpp"

namespace millrace::schema {
namespace {

// Lists the keys of a config as a study writes them: dotted, with * for a name that the user
// chooses.
class DottedKeys {
 public:
  explicit DottedKeys(const Json& definitions) : definitions_(definitions) {
    for (const auto& [key, value] : definitions["config"]["properties"].items()) {
      if (value.contains("properties") || value.contains("additionalProperties")) {
        add(key, "config/properties/" + key);
      }
    }
  }

  // Returns the schema of an object with those keys and the study's own. `holder` turns the schema
  // of one value into that of what the key holds, such as a list of values.
  Json object(Json (*holder)(const Json& value)) const {
    Json all = map_of(false);
    const auto allow = [&](std::string key, const Json& value, const std::string& description) {
      Json schema = holder(value);
      if (!description.empty()) schema["description"] = description;
      if (key.find('*') == std::string::npos) {
        all["properties"][key] = std::move(schema);
        return;
      }
      // At the end of a key, ** is a name that may have dots.
      if (key.ends_with("**")) key.replace(key.size() - 2, 2, "\n");
      for (const auto& [sign, pattern] : {std::pair(".", "\\."), {"*", "[^.]+"}, {"\n", ".+"}}) {
        boost::replace_all(key, sign, pattern);
      }
      all["patternProperties"]["^" + key + "$"] = std::move(schema);
    };
    allow("config", name_or_path(config_catalog), "The whole machine.");
    allow("params.**", anything(), "A parameter of the workload.");
    allow("compile.ops.**", anything(), "A choice for the operations of a name.");
    allow("chips", defined("config/properties/chips"), "");
    for (const auto& [key, pointers] : definitions_of_) {
      std::vector<Json> values;
      for (const std::string& pointer : pointers) values.push_back(defined(pointer));
      allow(key, any_of(values), at(pointers[0]).value("description", ""));
    }
    return all;
  }

 private:
  const Json& at(const std::string& pointer) const {
    return definitions_.at(Json::json_pointer("/" + pointer));
  }

  void add(const std::string& key, const std::string& pointer) {
    definitions_of_[key].push_back(pointer);
    if (key != "compile.ops") add_members(key, pointer);
  }

  void add_members(const std::string& key, const std::string& pointer) {
    const Json& schema = at(pointer);
    if (schema.contains("$ref")) {
      const std::string target = schema["$ref"];
      add_members(key, target.substr(target.rfind('/') + 1));
    } else if (schema.contains("anyOf")) {
      for (std::size_t i = 0; i < schema["anyOf"].size(); ++i) {
        add_members(key, pointer + "/anyOf/" + std::to_string(i));
      }
    } else if (schema.contains("properties")) {
      for (const auto& member : schema["properties"].items()) {
        add(key + "." + member.key(), pointer + "/properties/" + member.key());
      }
    } else if (schema.contains("additionalProperties")) {
      add(key + ".*", pointer + "/additionalProperties");
    }
  }

  const Json& definitions_;
  // Maps each key to the definitions of its values. Engines of several kinds may share a key.
  std::map<std::string, std::vector<std::string>> definitions_of_;
};

Json number_or_text() {
  return any_of({of_type("number"), of_type("string")});
}

Json range() {
  return object_of({required("from", number_or_text(), "A number or a quantity."),
                    required("to", number_or_text(), "The most, of the same kind."),
                    {"step", number_or_text(), "What to add; for numbers, by default 1."},
                    {"times", of_type("number"), "The factor, instead of a `step`."}});
}

Json workloads() {
  const Json name = name_or_path(workload_catalog);
  return one_or_list_of(any_of(
      {name, object_of({required("workload", name, "A shipped name, or a path from this file."),
                        {"name", of_type("string"), "In the table."},
                        {"params", of_type("object"), "Its own parameters."},
                        {"set", defined("settings"), "Its own keys."}})}));
}

Json selection() {
  Json swept_keys = of_type("object");
  swept_keys["minProperties"] = 1;
  return swept_keys;
}

Json budget() {
  return object_of({required("metric", of_type("string"), "A path in a result; `*` is any text."),
                    {"min", number_or_text(), "A quantity, or a number in the metric's unit."},
                    {"max", number_or_text(), "A quantity, or a number in the metric's unit."},
                    {"where", selection(), "It holds for the points with these values."}});
}

Json tolerance() {
  const Json one = any_of(
      {percentage(), quantity(time_units), quantity(size_units), quantity(bandwidth_units),
       text_matching(number_pattern + R"(\s*([pnum]?J|[mk]?W|mm2|cycles))"), whole_number(0, 0)});
  return any_of({one, map_of(one)});
}

Json sample() {
  return object_of({required("count", whole_number(1, most_points), "Points for each workload."),
                    {"seed", whole_number(0), "Of the draws; by default 0."}});
}

}  // namespace

Json study() {
  Json schema = object_of(
      head_fields() +
      Fields{
          {"config", one_or_list_of(name_or_path(config_catalog)), "Presets or paths."},
          required("workloads", workloads(), "Shipped names, paths, or objects."),
          {"set", defined("settings"), "Keys with one value for all points."},
          {"variants", map_of(defined("settings")), "Named sets of keys."},
          {"sweep", defined("axes"), "Keys, each with a list or a range."},
          {"together", one_or_list_of(defined("axes")), "Groups of keys that move in step."},
          {"exclude", list_of(selection()), "Leaves out the points with all values of an entry."},
          {"sample", sample(), "Takes random points instead of all."},
          {"baseline", selection(), "The values of the point that speed-ups are over."},
          {"objectives", map_of(named({"min", "max"})), "Metrics or swept keys to rank by."},
          {"metrics", list_of(of_type("string")), "Further paths in a result; `*` is any text."},
          {"timeout", quantity(time_units), "Host time after which a point fails."},
          {"tolerance", tolerance(), "How far `check` lets all metrics move, or each."},
          {"budgets", list_of(budget()),
           "Bounds on metrics. A point that breaks one is not ranked, and fails `check`."},
      });
  Json definitions = config_definitions();
  const DottedKeys keys(definitions);
  const Json settings = keys.object([](const Json& value) { return any_of({value}); });
  const Json axes =
      keys.object([](const Json& value) { return any_of({list_of(value), defined("range")}); });
  definitions.update({{"settings", settings}, {"axes", axes}, {"range", range()}});
  schema["definitions"] = std::move(definitions);
  return schema;
}

Json baseline() {
  Fields fields = head_fields();
  std::erase_if(fields, [](const Field& field) { return field.key == "description"; });
  fields.push_back(required("points", map_of(map_of(number_or_text())),
                            "For each point, its metrics by their paths. Zeros are left out."));
  return object_of(fields);
}

}  // namespace millrace::schema
