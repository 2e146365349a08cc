#include "sim/io/process/long_run_notice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/io/process/progress_bar.hpp"

namespace millrace {

std::string span_text(std::uint64_t seconds) {
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

void LongRunNotice::note(double share) {
  // Progress can leap at any moment, so no earlier pace shows that a run will outlast this time.
  constexpr double quiet_seconds = 10;
  constexpr double least_seconds_left = 90;
  constexpr double longest_estimate = 1e12;
  if (has_estimated_) return;
  const auto present = clock_();
  if (!start_) start_ = present;
  const double elapsed = std::chrono::duration<double>(present - *start_).count();
  if (elapsed < quiet_seconds) return;

  const std::string so_far = span_text(static_cast<std::uint64_t>(elapsed));
  if (share <= 0) {
    if (!std::exchange(has_said_unknown_, true))
      say(fmt::format("after {}, it is not yet known how long this run will take", so_far));
    return;
  }
  const double left = std::min(elapsed / share - elapsed, longest_estimate);
  if (left < least_seconds_left) return;
  has_estimated_ = true;
  say(fmt::format("{:.2g}% of this run took {}; at that pace, the rest will take {}", 100 * share,
                  so_far, span_text(static_cast<std::uint64_t>(left))));
}

void LongRunNotice::say(const std::string& text) {
  log_ << (is_terminal_ ? wipe_line : "") << "millrace: " << text << '\n' << std::flush;
}

}  // namespace millrace
