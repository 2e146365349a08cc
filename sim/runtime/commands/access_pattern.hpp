#pragma once

#include "models/core/access_job.hpp"
#include "sim/ir/task.hpp"

namespace millrace {

// What a core is told for a `read` or a `write`.
AccessJob access_job_of(const Task& task);

}  // namespace millrace
