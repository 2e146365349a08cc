#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/kit/base/clock.hpp"
#include "models/kit/base/key_role.hpp"

namespace millrace {

// Each of these types points to a parameter's field and gives its range. The field's initial value
// is the default; one outside the range makes the parameter required.
namespace param {

struct Count {
  std::uint64_t* value;
  std::uint64_t min, max;
  bool power_of_two = false;
};
struct Real {
  double* value;
  double min, max;
};
struct Size {
  Bytes* value;
  Bytes min, max;
  bool power_of_two = false;
};
// A width is in bytes per cycle.
struct Width {
  Bytes* value;
  Bytes min = 1_B, max = 1_MiB;
};
struct Rate {
  Bandwidth* value;
  Bandwidth min, max;
};
// A whole number of cycles, with or without the unit.
struct CycleCount {
  Cycles* value;
  Cycles min, max;
};
struct Period {
  Time* value;
  Time min, max;
};
// A latency is a time or a number of cycles.
struct Latency {
  Delay* value;
};
struct Frequency {
  Clock* value;
};
struct Flag {
  bool* value;
};
struct Names {
  std::vector<std::string>* value;
};
struct Choice {
  // `options` are the enumerators' names, in order.
  template <class Enum>
  Choice(Enum* value, std::vector<std::string_view> options)
      : names(std::move(options)),
        get([value] { return static_cast<std::size_t>(*value); }),
        set([value](std::size_t index) { *value = static_cast<Enum>(index); }) {}

  std::vector<std::string_view> names;
  std::function<std::size_t()> get;
  std::function<void(std::size_t)> set;
};

}  // namespace param

// The one declaration of a parameter. Parsing, messages, the reference page and the trials of
// `millrace explain` derive from it.
struct Parameter {
  std::string key;  // A nested key has dots, as in "timing.CL".
  std::variant<param::Count, param::Real, param::Size, param::Width, param::Rate, param::CycleCount,
               param::Period, param::Latency, param::Frequency, param::Flag, param::Names,
               param::Choice>
      field;
  std::string description;
  // Every hardware parameter states a role, even if that is `no_role`.
  std::optional<KeyRole> role = std::nullopt;
};

using Parameters = std::vector<Parameter>;

inline Parameter clock_parameter(Clock& clock, KeyRole role = {KeyScaling::speed, ideal::Most{}}) {
  return {"clock", param::Frequency{&clock}, "The clock that this block's cycles count.", role};
}

// Adds `inner` to `outer`, under `prefix`.
inline void nest(Parameters& outer, const std::string& prefix, Parameters inner) {
  for (Parameter& parameter : inner) {
    parameter.key = prefix + "." + parameter.key;
    outer.push_back(std::move(parameter));
  }
}

// Reports values that are each in range but do not go together. `key` is relative to the block.
class ParameterError : public std::invalid_argument {
 public:
  ParameterError(std::string key, const std::string& message)
      : std::invalid_argument(message), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

}  // namespace millrace
