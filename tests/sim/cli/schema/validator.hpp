#pragma once

#include <string>
#include <vector>

#include "sim/io/json/json.hpp"

namespace millrace::test {

// Tells whether Python's jsonschema command is installed. If not, it marks the test as skipped.
bool has_validator();

// Returns what jsonschema finds wrong with each document, given `millrace schema KIND`.
std::vector<std::string> complaints(const std::string& kind, const std::vector<Json>& documents);

// Joins the lines of a .jsonl trace into one document.
Json joined_lines(const std::string& file);

}  // namespace millrace::test
