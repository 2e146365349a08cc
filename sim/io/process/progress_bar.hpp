#pragma once

#include <chrono>
#include <ostream>

#include "models/kit/base/units.hpp"

namespace millrace {

inline constexpr const char* wipe_line = "\r\x1b[K";

// One line that is redrawn in place. It shows only once a run has lasted `patience`, and is wiped
// when the run ends.
class ProgressBar {
 public:
  using Duration = std::chrono::steady_clock::duration;

  explicit ProgressBar(std::ostream& terminal, Duration patience = std::chrono::seconds(1))
      : terminal_(terminal), next_draw_(std::chrono::steady_clock::now() + patience) {}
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
