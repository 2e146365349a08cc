#include "sim/cli/schema/parameter_fields.hpp"

#include <algorithm>

#include "sim/io/quantity.hpp"
#include "sim/machine/parameter_text.hpp"

namespace millrace::schema {
namespace {

Json number_as_text() {
  return text_matching(number_pattern);
}

// Zero needs no unit.
template <class Field>
Json amount_in(const UnitSystem& units, const Field& field) {
  return field.min.count() == 0 ? any_of({quantity(units), whole_number(0, 0)}) : quantity(units);
}

Json values_of(const param::Count& field) {
  if (!field.power_of_two) return any_of({whole_number(field.min, field.max), number_as_text()});
  Json powers = Json::array();
  for (std::uint64_t power = 1; power != 0 && power <= field.max; power *= 2) {
    if (power >= field.min) powers.push_back(power);
  }
  return any_of({Json{{"enum", powers}}, number_as_text()});
}
Json values_of(const param::Real& field) {
  return any_of(
      {Json{{"type", "number"}, {"minimum", field.min}, {"maximum", field.max}}, number_as_text()});
}
Json values_of(const param::Size& field) {
  return amount_in(size_units, field);
}
Json values_of(const param::Width& /*field*/) {
  return quantity(size_units, R"((\s*/\s*)" + in_any_case("cycle") + ")?");
}
Json values_of(const param::Rate& field) {
  return amount_in(bandwidth_units, field);
}
Json values_of(const param::CycleCount& field) {
  return any_of({whole_number(field.min.count(), field.max.count()), number_as_text(),
                 quantity(cycle_units)});
}
Json values_of(const param::Period& field) {
  return amount_in(time_units, field);
}
Json values_of(const param::Latency& /*field*/) {
  return any_of({quantity(time_units), quantity(cycle_units), whole_number(0, 0)});
}
Json values_of(const param::Frequency& /*field*/) {
  return quantity(frequency_units);
}
Json values_of(const param::Flag& /*field*/) {
  return flag();
}
Json values_of(const param::Names& /*field*/) {
  return one_or_list_of(of_type("string"));
}
Json values_of(const param::Choice& field) {
  return named(field.names);
}

// A schema cannot bound a quantity, so the range is in the description too.
Field field_of(const Parameter& parameter, ParameterUse use) {
  Json values = std::visit([](const auto& field) { return values_of(field); }, parameter.field);
  if (use.has_expressions) values = any_of({values, expression()});
  // A block inherits its clock, so a clock has no default to show.
  if (use.has_defaults && has_allowed_value(parameter) && parameter.key != "clock") {
    values["default"] = *value_of(parameter);
  }
  return {parameter.key, std::move(values),
          parameter.description + " Allowed: " + allowed_values(parameter) + "."};
}

}  // namespace

Fields fields_of(const Parameters& parameters, ParameterUse use) {
  Fields fields;
  for (const Parameter& parameter : parameters) {
    const std::string key = parameter.key.substr(0, parameter.key.find('.'));
    if (key == parameter.key) {
      fields.push_back(field_of(parameter, use));
    } else if (std::ranges::count(fields, key, &Field::key) == 0) {
      Parameters inner;
      for (Parameter each : parameters) {
        if (!each.key.starts_with(key + ".")) continue;
        each.key.erase(0, key.size() + 1);
        inner.push_back(std::move(each));
      }
      fields.push_back({key, object_of(fields_of(inner, use))});
    }
  }
  return fields;
}

Json expression() {
  return text_matching(R"(.*\$.*)");
}

}  // namespace millrace::schema
