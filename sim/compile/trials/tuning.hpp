#pragma once

#include <deque>

#include "sim/compile/lower/lowering.hpp"
#include "sim/compile/schedule/scheduler.hpp"
#include "sim/ir/task_timer.hpp"

namespace millrace {

// Times plans for the operations that take a large part of the run, and leaves the fastest of each
// in its context. The other operations get the plans that their estimates favour.
void tune_plans(const std::deque<ScheduledOperation>& operations, DmaSelector& dmas,
                const IndexTracker& indices, const TaskTimer& timer);

}  // namespace millrace
