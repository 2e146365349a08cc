#pragma once

#include "sim/cli/schema/terms.hpp"

// The values of the trace language, any of which may come from parameters.
namespace millrace::schema::trace {

Json count(std::uint64_t min, std::uint64_t max = unbounded);
Json size();
Json text();
Json name(const Names& names);

// An entry of `ops`. It refers to the definitions `statement`, `tensors` and `choices`.
Json statement();

}  // namespace millrace::schema::trace
