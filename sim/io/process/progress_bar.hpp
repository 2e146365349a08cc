#pragma once

#include <chrono>
#include <ostream>

#include "models/kit/base/units.hpp"

namespace millrace {

inline constexpr const char* wipe_line = "\r\x1b[K";

// A run's progress on one line, which is redrawn in place. It appears only once the run has lasted
// `delay`, and is wiped when the run ends.
class ProgressBar {
 public:
  using Duration = std::chrono::steady_clock::duration;

  explicit ProgressBar(std::ostream& terminal, Duration delay = std::chrono::seconds(1))
      : terminal_(terminal), next_draw_(std::chrono::steady_clock::now() + delay) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double share, Time simulated);

 private:
  std::ostream& terminal_;
  std::chrono::steady_clock::time_point next_draw_;
  bool is_drawn_ = false;
};

}  // namespace millrace
