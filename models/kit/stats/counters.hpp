#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace millrace {

// A figure that a model reports. Models count in plain integers, which are read once, at the end.
struct Counter {
  using Value = std::variant<std::uint64_t, double>;

  std::string name;
  Value value;
  std::string_view description;
};

using Counters = std::vector<Counter>;

// The one declaration of a counter. Results, their schema and the reference page derive from it.
template <class Model>
struct CounterDeclaration {
  std::string_view name;  // The name ends in the unit, if there is one.
  std::string_view unit;  // A plain count has no unit.
  std::string_view description;
  std::function<Counter::Value(const Model&)> read;
};

template <class Model>
using CounterTable = std::vector<CounterDeclaration<Model>>;

// A model declares its counters in a static function `counter_table()`.
template <class Model>
Counters read_counters(const Model& model) {
  Counters counters;
  for (const CounterDeclaration<Model>& each : Model::counter_table()) {
    counters.push_back({std::string(each.name), each.read(model), each.description});
  }
  return counters;
}

}  // namespace millrace
