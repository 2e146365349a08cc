#pragma once

#include <chrono>
#include <ostream>
#include <string>

namespace millrace {

// Returns text such as "1 point" or "1,000 points".
std::string counted_points(std::size_t count);

// Shows how many points are done, and the time left. On a terminal it redraws one line and wipes it
// at the end. In a log it adds a line now and then, if more points are done.
class StudyProgress {
 public:
  StudyProgress(std::ostream& log, std::size_t total);
  StudyProgress(const StudyProgress&) = delete;
  StudyProgress& operator=(const StudyProgress&) = delete;
  ~StudyProgress();

  void show(std::size_t done, std::size_t failed = 0);
  // Prints a line that stays.
  void say(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  std::ostream& log_;
  std::size_t total_;
  bool is_terminal_;
  bool is_complete_ = false;
  std::size_t shown_done_ = 0;
  std::string shown_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_line_ = start_;
};

// Returns text such as "250 of 1,000 points, 3 failed, 1 min 30 s left".
std::string progress_text(std::size_t done, std::size_t failed, std::size_t total,
                          std::chrono::duration<double> elapsed);

}  // namespace millrace
