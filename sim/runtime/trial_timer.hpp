#pragma once

#include "sim/ir/task_timer.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// Times each list of tasks in a child process, so this one must not have built a machine yet. The
// times do not depend on which shortcuts the config allows.
TaskTimer trial_timer(const Config& config, const Topology& topology);

}  // namespace millrace
