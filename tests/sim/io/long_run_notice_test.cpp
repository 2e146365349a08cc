#include "sim/io/process/long_run_notice.hpp"

#include <sstream>

#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Returns what is said of a run that reports these shares at these seconds.
std::string notices_of(const std::vector<std::pair<int, double>>& reports,
                       bool is_terminal = false) {
  std::ostringstream log;
  std::chrono::seconds time{};
  LongRunNotice notice(log, is_terminal,
                       [&time] { return std::chrono::steady_clock::time_point(time); });
  for (const auto& [second, share] : reports) {
    time = std::chrono::seconds(second);
    notice.note(share);
  }
  return log.str();
}

TEST_CASE("long run: one line gives the estimate after ten seconds") {
  const std::string line =
      "millrace: 3.1% of this run took 10 s; at that pace, the rest will take 5 min 10 s\n";
  CHECK(notices_of({{0, 0}, {9, 0.03}, {10, 1.0 / 32}, {20, 1.0 / 16}}) == line);
  CHECK(notices_of({{0, 0}, {10, 1.0 / 32}}, true) == "\r\x1b[K" + line);
  // Planning took a minute before the first report.
  CHECK(notices_of({{60, 0}, {70, 1.0 / 32}}) == line);
}

TEST_CASE("long run: nothing is said of a run that leaps to its end, or takes under minutes") {
  CHECK(notices_of({{0, 0}, {3, 1e-6}, {9, 1e-5}, {10, 1}}).empty());
  CHECK(notices_of({{0, 0}, {10, 0.125}, {40, 0.5}, {80, 1}}).empty());
}

TEST_CASE("long run: a run that slows down, or shows no progress, is reported too") {
  CHECK(notices_of({{0, 0}, {10, 0.2}, {40, 0.25}}) ==
        "millrace: 25% of this run took 40 s; at that pace, the rest will take 2 min 0 s\n");
  CHECK(notices_of({{0, 0}, {10, 0}, {20, 0}, {3600, 0.5}}) ==
        "millrace: after 10 s, it is not yet known how long this run will take\n"
        "millrace: 50% of this run took 1 h 0 min; at that pace, the rest will take 1 h 0 min\n");
}

}  // namespace
}  // namespace millrace::test
