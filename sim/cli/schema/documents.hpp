#pragma once

#include "sim/io/json/json.hpp"

// The schema of each kind of file. What one of them defines stands in its `definitions`.
namespace millrace::schema {

Json config();
Json device();
Json workload();
Json study();
Json baseline();
// Simulates, as every_metric() does.
Json result();

// The definitions of config(), with the rest of it as `config`: for a file that holds one.
Json config_definitions();

}  // namespace millrace::schema
