#pragma once

#include <string>
#include <vector>

#include "sim/io/json/json.hpp"

namespace millrace::test {

// Whether the command of Python's jsonschema is there. If not, it marks the test as skipped.
bool has_validator();

// What that finds wrong with each document, by the output of `millrace schema KIND`.
std::vector<std::string> complaints(const std::string& kind, const std::vector<Json>& documents);

// A .jsonl trace as one document.
Json joined_lines(const std::string& file);

}  // namespace millrace::test
