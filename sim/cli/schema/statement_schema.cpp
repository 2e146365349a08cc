#include <algorithm>

#include "sim/cli/schema/parameter_fields.hpp"
#include "sim/cli/schema/trace_terms.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/kinds/common_fields.hpp"

namespace millrace::schema::trace {
namespace {

Json texts() {
  return one_or_list_of(text());
}

Json schema_of(const FieldType& type) {
  using enum FieldType::Form;
  switch (type.form) {
    case flag:
      return schema::flag();
    case count:
      return trace::count(type.least);
    case counts:
      return list_of(trace::count(type.least));
    case sides: {
      Json list = list_of(trace::count(type.least));
      list.update({{"minItems", 1}, {"maxItems", type.most_sides}});
      return any_of({trace::count(type.least), list});
    }
    case size:
      return trace::size();
    case time:
      return any_of({quantity(time_units), whole_number(0, 0), expression()});
    case delay:
      return any_of(
          {quantity(time_units), quantity(cycle_units), whole_number(0, 0), expression()});
    case bandwidth:
      return any_of({quantity(bandwidth_units), expression()});
    case name:
      return trace::name(type.names);
    case text:
      return trace::text();
    case texts:
      return trace::texts();
    case count_or_text:
      return any_of({whole_number(type.least), trace::text()});
    case flag_or_text:
      return any_of({schema::flag(), trace::text()});
    case text_or_counts:
      return any_of({trace::text(), list_of(trace::count(type.least))});
    case steps: {
      const Json function = trace::name(type.names);
      const Json with_inputs = object_of({required("op", function, "The function."),
                                          {"inputs", trace::texts(), "Besides the result."}});
      return one_or_list_of(any_of({function, with_inputs}));
    }
    case choices:
      break;
  }
  return defined("choices");
}

Fields schema_of(const std::vector<OpField>& declared) {
  Fields all;
  for (const OpField& field : declared)
    all.push_back(
        {std::string(field.key), schema_of(field.type), field.description, field.is_required});
  return all;
}

// Kinds that take the same fields share a rule, which keeps the schema short.
std::vector<std::vector<const OpKind*>> kinds_by_fields() {
  std::vector<std::vector<const OpKind*>> groups;
  for (const OpKind* kind : ops::all()) {
    const auto group =
        std::ranges::find(groups, kind->fields, [](const auto& kinds) { return kinds[0]->fields; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(kind);
  }
  return groups;
}

Json having(const char* key) {
  return {{"required", Json::array({key})}};
}

Json rule(const Json& condition, const Fields& keys) {
  return {{"if", condition}, {"then", object_of(keys)}};
}

Json rule_for(const Names& names, const Fields& keys) {
  Json condition = having("op");
  condition["properties"]["op"] = named(names);
  return rule(condition, Fields{{"op", anything()}} + keys);
}

}  // namespace

// The keys of an operation whose `op` comes from a parameter are not checked.
Json statement() {
  const Field op{"op", name(operation_names()), "What it does."};
  const Field call{"call", text(), "The macro that it stands for."};
  const Field tensors{"tensors", defined("tensors"), "Declares further tensors."};
  Json schema = object_of({op, call, tensors});
  schema.erase("additionalProperties");
  schema["anyOf"] = {having("op"), having("call"), having("tensors")};

  const Fields order = schema_of(fields::order());
  Json& rules = schema["allOf"];
  rules.push_back(rule(having("tensors"), {{"tensors", anything()}}));
  rules.push_back(
      rule(having("call"),
           Fields{call, {"with", of_type("object"), "Values for its parameters."}} + order));
  rules.push_back(rule_for(
      {"repeat"}, Fields{required("count", count(0), "Rounds."),
                         required("ops", list_of(defined("statement")), "Those of each round."),
                         {"index", text(), "Names a parameter that counts the rounds from 0."}} +
                      order));
  for (const std::vector<const OpKind*>& kinds : kinds_by_fields()) {
    Names names;
    for (const OpKind* kind : kinds) names.push_back(kind->name);
    rules.push_back(rule_for(names, schema_of(fields_of(*kinds[0]))));
  }
  return schema;
}

}  // namespace millrace::schema::trace
