#pragma once

#include "sim/study/study.hpp"

namespace millrace {

struct StudyPoint {
  Settings shown;                       // `workload`, then each swept key
  Settings applied;                     // of two with one key, the later holds
  std::optional<std::size_t> baseline;  // the point that its speed-up is over
};

// In the order of the table: the last axis moves fastest.
std::vector<StudyPoint> points_of(const Study& study);

}  // namespace millrace
