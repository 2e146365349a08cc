#pragma once

#include "sim/result/result.hpp"

namespace millrace {

// A result for the terminal. What was unused is left out, and long tables keep their busiest rows.
std::string summary_of(const Result& result);

}  // namespace millrace
