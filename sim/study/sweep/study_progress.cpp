#include "sim/study/sweep/study_progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "sim/io/format.hpp"
#include "sim/io/process/long_run_notice.hpp"
#include "sim/io/process/progress_bar.hpp"

namespace millrace {

using namespace std::chrono_literals;

std::string counted_points(std::size_t count) {
  return grouped(count) + (count == 1 ? " point" : " points");
}

std::string progress_text(std::size_t done, std::size_t failed, std::size_t total,
                          std::chrono::duration<double> elapsed) {
  std::string text = grouped(done) + " of " + counted_points(total);
  if (failed != 0) text += ", " + grouped(failed) + " failed";
  if (done == 0 || done >= total) return text;
  const double left =
      elapsed.count() * static_cast<double>(total - done) / static_cast<double>(done);
  return text + ", " + span_text(static_cast<std::uint64_t>(std::ceil(left))) + " left";
}

StudyProgress::StudyProgress(std::ostream& log, std::size_t total)
    : log_(log), total_(total), is_terminal_(&log == &std::cerr && isatty(STDERR_FILENO) != 0) {
  if (is_terminal_) show(0);
  // The first moments say little about the pace.
  if (!is_terminal_) next_line_ += 1s;
}

StudyProgress::~StudyProgress() {
  if (is_terminal_) log_ << wipe_line << std::flush;
}

void StudyProgress::show(std::size_t done, std::size_t failed) {
  const Clock::time_point present = Clock::now();
  if (is_complete_ || (present < next_line_ && done < total_)) return;
  if (!is_terminal_ && done == shown_done_ && done < total_) return;
  shown_done_ = done;
  is_complete_ = done >= total_;
  next_line_ = present + (is_terminal_ ? 50ms : 10s);
  shown_ = progress_text(done, failed, total_, present - start_);
  log_ << (is_terminal_ ? wipe_line + shown_ : shown_ + "\n") << std::flush;
}

void StudyProgress::say(const std::string& line) {
  log_ << (is_terminal_ ? wipe_line + line + "\n" + shown_ : line + "\n") << std::flush;
}

}  // namespace millrace
