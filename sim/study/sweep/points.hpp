#pragma once

#include "sim/study/study.hpp"

namespace millrace {

struct StudyPoint {
  Settings shown;                       // `workload`, then each swept key
  Settings applied;                     // if a key comes twice, the later one holds
  std::optional<std::size_t> baseline;  // the point against which its speed-up is measured
};

// Lists the points in the order of the table, in which the last axis moves fastest.
std::vector<StudyPoint> points_of(const Study& study);

}  // namespace millrace
