#pragma once

#include "models/kit/base/parameters.hpp"
#include "sim/cli/schema/terms.hpp"

namespace millrace::schema {

struct ParameterUse {
  bool has_defaults = true;      // A block that refines another shows no defaults.
  bool has_expressions = false;  // In a trace, any value may come from a `$parameter`.
};

// Makes the fields of a block from the declarations of its parameters. Dotted keys become objects.
Fields fields_of(const Parameters& parameters, ParameterUse use = {});

// Accepts any text that has a `$parameter` in it.
Json expression();

}  // namespace millrace::schema
