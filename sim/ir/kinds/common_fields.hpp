#pragma once

#include <nlohmann/json.hpp>

#include "sim/ir/kinds/field.hpp"

namespace millrace::fields {

using Form = FieldType::Form;

// The inputs must be listed in the order of their `index`.
OpField input(std::size_t index, std::string_view key, const std::string& what);
OpField output(std::string_view key, const std::string& what);
// One view, or a list of them: `output`, and then `more_outputs`.
OpField outputs(std::string_view key, std::string description);

// A flag among the attributes, which is written only if it is not at its default.
template <class T>
OpField flag(std::string_view key, bool T::* member, std::string description) {
  return {key,
          {Form::flag},
          std::move(description),
          [=](const FieldValue& value, Operation& op) { op.edit<T>().*member = value.node.flag(); },
          [=](const Operation& op, ValueWriter&) {
            const bool is_set = op.get<T>().*member;
            return is_set == T{}.*member ? Json() : Json(is_set);
          }};
}

// A whole number among the attributes, which is written only if it is not at its default.
template <class T>
OpField count(std::string_view key, std::uint64_t T::* member, std::string description,
              std::uint64_t min, std::uint64_t max = max_elements) {
  return {
      key,
      {Form::count, min},
      std::move(description),
      [=](const FieldValue& value, Operation& op) { op.edit<T>().*member = value.count(min, max); },
      [=](const Operation& op, ValueWriter&) {
        const std::uint64_t number = op.get<T>().*member;
        return number == T{}.*member ? Json() : Json(number);
      }};
}

// `device` or `host`, among the attributes. Unless it is required, it is written only for the host.
template <class T>
OpField side(std::string_view key, bool T::* on_device, std::string description, bool is_required) {
  const std::vector<std::string_view> names{"device", "host"};
  return {key,
          {.form = Form::name, .names = names},
          std::move(description),
          [=](const FieldValue& value, Operation& op) {
            op.edit<T>().*on_device = value.choice("side", names) == 0;
          },
          [=](const Operation& op, ValueWriter&) {
            if (!(op.get<T>().*on_device)) return Json("host");
            return is_required ? Json("device") : Json();
          },
          is_required};
}

inline OpField required(OpField field) {
  field.is_required = true;
  return field;
}

OpField core();
// It must come after the first input.
OpField permute();

// `core`, `engine` and `compile`.
std::vector<OpField> directives();
// The output of a computation, what is done to it before it leaves L1, and where all that runs.
std::vector<OpField> computation();

// `name`, `part_of`, `stream`, `after` and `not_before`, which a repeat and a macro's call take
// too.
const std::vector<OpField>& order();
// The fields by which a compiled trace keeps the rows and the order of its source.
std::vector<OpField> report();

}  // namespace millrace::fields
