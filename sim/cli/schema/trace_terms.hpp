#pragma once

#include "sim/cli/schema/terms.hpp"

// These accept the values of the trace language, any of which may come from parameters.
namespace millrace::schema::trace {

Json count(std::uint64_t min, std::uint64_t max = unbounded);
Json size();
Json text();
Json name(const Names& names);

// Accepts an entry of `ops`. It refers to the definitions `statement`, `tensors` and `choices`.
Json statement();

}  // namespace millrace::schema::trace
