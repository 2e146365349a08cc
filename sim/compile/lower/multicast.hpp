#pragma once

#include <deque>

#include "sim/ir/task.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {

// Adds the tasks of one round, in which each core has one step. Loads of the same source by several
// cores become one multicast, which the core that holds the source sends, or else they send in
// turns.
void merge_into_multicasts(std::deque<Task> round, std::uint64_t turn, const Topology& topology,
                           std::deque<Task>& tasks);

}  // namespace millrace
