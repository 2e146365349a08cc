#pragma once

#include <stdexcept>
#include <string_view>

#include "sim/ir/workload_info.hpp"

namespace millrace {

class ExpressionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Evaluates arithmetic on numbers and $parameters: + - * / // % and brackets. It is exact on
// integers, since no step may reach 2^64.
long double evaluate(std::string_view text, const ParamValues& params);

// Replaces each $name and ${expression} by its value.
std::string substitute(std::string_view text, const ParamValues& params);

std::string to_text(const ParamValue& value);

}  // namespace millrace
