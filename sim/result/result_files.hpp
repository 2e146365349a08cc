#pragma once

#include <ostream>

#include "sim/result/result.hpp"

namespace millrace {

// Returns a text such as "millrace 0.1.0".
std::string program_version();

// These return result.json without `ops`, and one entry of `ops`.
Json head_json(const Result& result);
Json operation_json(const Result& result, std::size_t row);

void write_json(std::ostream& out, const Result& result);
void write_ops_csv(std::ostream& out, const Result& result);

}  // namespace millrace
