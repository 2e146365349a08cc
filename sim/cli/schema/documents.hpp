#pragma once

#include "sim/io/json/json.hpp"

// These functions return the schema of each kind of file. The parts that a schema refers to stand
// in its `definitions`.
namespace millrace::schema {

Json config();
Json device();
Json workload();
Json tenant_set();  // This is a part of workload().
Json study();
Json baseline();
Json measurements();
Json result();

// Returns the definitions of config(), and the rest of that schema as the definition `config`. The
// schema of a file that holds a config refers to them.
Json config_definitions();

}  // namespace millrace::schema
