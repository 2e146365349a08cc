#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <ostream>
#include <string>

namespace millrace {

// "45 s", "2 min 5 s" or "3 h 20 min"
std::string span_text(std::uint64_t seconds);

// Says in one line that a run will take minutes, with an estimate from its pace so far.
class LongRunNotice {
 public:
  using Clock = std::function<std::chrono::steady_clock::time_point()>;

  // On a terminal, the line takes the place of the progress bar, which is then drawn below it.
  LongRunNotice(std::ostream& log, bool is_terminal, Clock clock = std::chrono::steady_clock::now)
      : log_(log), is_terminal_(is_terminal), clock_(std::move(clock)) {}

  // Call this now and then with the share of the run that is done.
  void note(double share);

 private:
  void say(const std::string& text);

  std::ostream& log_;
  bool is_terminal_;
  Clock clock_;
  // The first report sets this, so that reading and planning the workload do not count as its pace.
  std::optional<std::chrono::steady_clock::time_point> start_;
  bool has_estimated_ = false;
  bool has_said_unknown_ = false;
};

}  // namespace millrace
