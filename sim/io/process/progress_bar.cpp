#include "sim/io/process/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/format.hpp"

namespace millrace {

ProgressBar::~ProgressBar() {
  if (is_drawn_) terminal_ << wipe_line << std::flush;
}

void ProgressBar::show(double share, Time simulated) {
  constexpr int width = 30;
  const auto present = std::chrono::steady_clock::now();
  if (present < next_draw_) return;
  next_draw_ = present + std::chrono::milliseconds(100);
  is_drawn_ = true;
  share = std::clamp(share, 0.0, 1.0);
  terminal_ << fmt::format("{}[{:<{}}] {:3.0f}%  {} simulated", wipe_line,
                           std::string(static_cast<std::size_t>(share * width), '#'), width,
                           100 * share, rounded(simulated))
            << std::flush;
}

}  // namespace millrace
