#include <deque>
#include <map>
#include <optional>

#include "models/kit/base/random.hpp"
#include "models/kit/event/event_queue.hpp"
#include "models/kit/event/timed_queue.hpp"
#include "models/kit/run_ahead.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

TEST_CASE("kit: a fifo keeps its order as it wraps and grows") {
  Random random(1);
  Fifo<int> fifo;
  std::deque<int> expected;
  for (int step = 0; step < 2000; ++step) {
    if (expected.empty() || random.below(5) < 3) {
      fifo.push(step);
      expected.push_back(step);
      REQUIRE(fifo.back() == step);
      REQUIRE(fifo[expected.size() / 2] == expected[expected.size() / 2]);
    } else {
      REQUIRE(fifo.pop() == expected.front());
      expected.pop_front();
    }
    REQUIRE(fifo.size() == expected.size());
  }
}

TEST_CASE("kit: an event queue gives out by time, then by arrival, however many it holds") {
  const std::uint64_t spread = GENERATE(1, 5, 1000, 600'000, 20'000'000);
  Random random(spread);
  EventQueue<int> queue;
  std::multimap<Time, int> expected;
  Time present;
  for (int step = 0; step < 6000; ++step) {
    const bool is_filling = step / 300 % 2 == 0;
    if (expected.empty() || random.below(4) < (is_filling ? 3 : 1)) {
      const Time when = present + Time{random.below(spread)};
      queue.push(when, step);
      expected.emplace(when, step);
    } else {
      present = queue.next_time();
      REQUIRE(present == expected.begin()->first);
      REQUIRE(queue.pop() == expected.extract(expected.begin()).mapped());
    }
    if (step % 70 == 0) {
      const int modulus = 1 + step % 3;
      queue.erase_if([&](int item) { return item % modulus == 0; });
      std::erase_if(expected, [&](const auto& each) { return each.second % modulus == 0; });
    }
    REQUIRE(queue.empty() == expected.empty());
  }
}

TEST_CASE("kit: an event that is destroyed does not fire, and the others do") {
  std::vector<int> fired;
  std::array<std::optional<TimedEvent>, 100> events;
  for (int i = 0; i < 100; ++i) {
    events[i].emplace([&fired, i] { fired.push_back(i); });
    events[i]->fire_by(1_us);  // this request is outdated by the next, but stays in the queue
    events[i]->fire_by(1_ns * (100 - i));
  }
  TimedEvent destroyer([&] {
    for (int i = 0; i < 100; ++i) {
      if (i % 30 != 0) events[i].reset();
    }
  });
  destroyer.fire_by(2_ns);
  sc_core::sc_start();
  CHECK(fired == std::vector{99, 98, 90, 60, 30, 0});
}

TEST_CASE("kit: events that run ahead fire at their times, and the kernel catches up") {
  std::vector<Time> times;
  std::vector<Time> kernel_times;
  TimedQueue<int> queue([&](int /*item*/) {
    times.push_back(now());
    kernel_times.emplace_back(sc_core::sc_time_stamp().value());
  });
  for (const Time when : {1_ns, 2_ns, 3_ns, 5_ns, 6_ns}) queue.push(when, 0);
  run_ahead_until = 5_ns;
  sc_core::sc_start(sc_core::sc_time(4, sc_core::SC_NS), sc_core::SC_EXIT_ON_STARVATION);
  CHECK(now() >= 3_ns);
  sc_core::sc_start();
  CHECK(times == std::vector{1_ns, 2_ns, 3_ns, 5_ns, 6_ns});
  CHECK(kernel_times == std::vector{1_ns, 1_ns, 1_ns, 5_ns, 6_ns});
}

}  // namespace
}  // namespace millrace::test
