#pragma once

#include <vector>

#include "sim/study/sweep/job.hpp"

namespace millrace {

// A trace may name a file of values anywhere. This reads each trace ahead, without compiling it, so
// that the FileGuard knows such files before the first point runs, and even if their point fails
// earlier or belongs to another shard. It reads a limited number of operations; files that are
// named later become known when a point reads them.
void look_for_named_files(const std::vector<Job>& jobs);

}  // namespace millrace
