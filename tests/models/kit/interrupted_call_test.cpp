// Threads that are killed or reset inside b_transport.

#include "tests/models/kit/foreign_platform.hpp"
#include "tests/support/fixed_memory.hpp"

namespace millrace::test::foreign {
namespace {

using sc_core::sc_process_handle;
using sc_core::sc_spawn;

void wait_for(Time time) {
  sc_core::wait(sc_time::from_value(time.count()));
}

// A processor in front of a target.
struct Pair {
  explicit Pair(const std::string& kind) : target(kind) { processor.socket.bind(*target.socket); }

  Target target;
  Processor processor{fresh_name()};
  Time end;
};

TEST_CASE("interrupted call: after a reset the next call takes as long as a second caller's") {
  std::deque<Pair> pairs;
  std::vector<sc_process_handle> threads;
  const auto read = [](Pair& pair, Time when) {
    Access access(reading, pair.target.base, Data(16384));
    pair.processor.call(access, when);  // within a CHECK, Catch would swallow the reset
    CHECK(access.is_response_ok());
    pair.end = now();
  };
  for (const std::string& kind : target_kinds) {
    Pair* reset = &pairs.emplace_back(kind);
    threads.push_back(sc_spawn([=] { read(*reset, 0_ns); }));
    Pair* twin = &pairs.emplace_back(kind);
    sc_spawn([=] { read(*twin, 0_ns); });
    sc_spawn([=] { read(*twin, 5_ns); });
  }
  run_threads({[&] {
    wait_for(5_ns);
    for (sc_process_handle& thread : threads) thread.reset();
  }});
  for (std::size_t i = 0; i < target_kinds.size(); ++i) {
    INFO(target_kinds[i]);
    CHECK(pairs[2 * i].end > 5_ns);
    CHECK(pairs[2 * i].end == pairs[2 * i + 1].end);
    pairs[2 * i].target.check_protocol();
  }
}

TEST_CASE("interrupted call: a killed caller's payload and bytes are never touched again") {
  std::deque<Pair> pairs;
  std::deque<Access> accesses;
  std::vector<sc_process_handle> threads;
  for (const std::string& kind : target_kinds) {
    for (const auto command : {reading, writing}) {
      Pair* pair = &pairs.emplace_back(kind);
      Access* access =
          &accesses.emplace_back(command, pair->target.base, counting(4096), Data{0xff});
      threads.push_back(sc_spawn([=] { pair->processor.call(*access); }));
    }
  }
  run_threads({[&] {
    wait_for(1_ns);
    for (sc_process_handle& thread : threads) thread.kill();
    for (Access& access : accesses) {
      std::ranges::fill(access.data, 7);
      access.enables[0] = 0;
    }
  }});
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    INFO(target_kinds[i / 2]);
    CHECK(accesses[i].data == Data(4096, 7));
    CHECK(accesses[i].get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE);
    const Data stored = pairs[i].processor.peek(pairs[i].target.base, 4096);
    CHECK((stored == counting(4096)) == accesses[i].is_write());
  }
}

TEST_CASE("interrupted call: one that has not reached the socket's slot is dropped") {
  Processor processor("processor");
  FixedMemory memory("memory", 10_ns, 1, 1);
  processor.socket.bind(memory.socket(0));
  std::map<Time, Time> ends;
  std::map<Time, sc_process_handle> threads;
  for (const Time when : {0_ns, 1_ns, 2_ns, 3_ns, 5_ns}) {
    threads[when] = sc_spawn([&, when] {
      Access access(reading, when.count(), Data(4));
      processor.call(access, when);
      ends[when] = now();
    });
  }
  // At 4 ns the first is being served, the second has the slot, and the last waits out its delay.
  run_threads({[&] {
    wait_for(4_ns);
    for (const Time when : {1_ns, 2_ns, 5_ns}) threads[when].kill();
  }});
  CHECK(ends == std::map<Time, Time>{{0_ns, 10_ns}, {3_ns, 30_ns}});
  REQUIRE(memory.log.size() == 3);
  CHECK(memory.log[1].address == Address{1000});
}

TEST_CASE("interrupted call: a thread may be killed between its response and its waking") {
  Processor processor("processor");
  FixedMemory memory("memory", 10_ns);
  processor.socket.bind(memory.socket(0));
  Access first(reading, 0, Data(4));
  sc_process_handle thread = sc_spawn([&] { processor.call(first); });
  bool was_answered = false;
  TimedEvent killer([&] {
    was_answered = first.is_response_ok() && !thread.terminated();
    thread.kill();
  });
  run_threads({[&] {
    wait_for(1_ns);
    killer.fire_by(10_ns);
    Access second(reading, 0, Data(4));
    processor.call(second, 19_ns);
    CHECK(now() == 30_ns);
  }});
  CHECK(was_answered);
}

}  // namespace
}  // namespace millrace::test::foreign
