#pragma once

#include "models/core/access_job.hpp"
#include "sim/ir/action.hpp"

namespace millrace {

// What a core is told for a copy by its own loads and stores.
AccessJob core_copy_of(const Action& copy);

}  // namespace millrace
