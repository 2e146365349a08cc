#include "models/kit/event/timed_event.hpp"

#include <stdexcept>

#include "models/kit/event/event_queue.hpp"
#include "models/kit/run_ahead.hpp"

namespace millrace {
namespace {

std::uint64_t rung = 0;

}  // namespace

std::uint64_t events_fired() {
  return rung;
}

class TimedEvent::Dispatcher {
 public:
  // Like the kernel, the dispatcher is never destroyed.
  static Dispatcher& instance() {
    static Dispatcher& dispatcher = *new Dispatcher;
    return dispatcher;
  }

  void add(TimedEvent& alarm) {
    // Only the latest request is valid; the others are skipped when they come up.
    requests_.push(alarm.due_, {&alarm, ++alarm.ticket_});
    if (alarm.due_ < firing_time) wake_kernel(alarm.due_);
  }
  void remove(const TimedEvent& alarm) {
    requests_.erase_if([&alarm](const Request& request) { return request.alarm == &alarm; });
  }

 private:
  struct Request {
    TimedEvent* alarm;
    std::uint64_t ticket;
  };

  // This guard sets `firing_time`, and resets it even if an action throws.
  struct Firing {
    Firing() { firing_time = now(); }
    ~Firing() { firing_time = Time::max(); }
  };

  Dispatcher() {
    if (sc_core::sc_time(1, sc_core::SC_NS).value() != 1000) {
      throw std::logic_error("Millrace's models need a time resolution of 1 ps");
    }
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.dont_initialize();
    options.set_sensitivity(&event_);
    sc_core::sc_spawn([this] { ring(); }, "alarms", &options);
  }

  [[gnu::noinline]] void wake_kernel(Time when) {
    // A negative delay would wrap around silently in sc_time.
    if (when < now()) throw std::logic_error("an event was scheduled in the past");
    event_.notify(sc_core::sc_time::from_value((when - now()).count()));
  }

  void ring() {
    const Time reached = ring_due();
    if (reached > now()) return wake_kernel(reached);
    if (!requests_.empty()) wake_kernel(requests_.next_time());
  }

  // Fires the events that are due, and returns the time of the last one.
  Time ring_due() {
    const Firing ringing;
    const Time end = std::max(firing_time + 1_ps, run_ahead_until);
    while (!requests_.empty()) {
      const Time when = requests_.next_time();
      const auto [alarm, ticket] = requests_.next();
      const bool stands = alarm->ticket_ == ticket;
      if (stands && when >= end) break;
      requests_.pop();
      if (!stands) continue;
      firing_time = when;
      alarm->due_ = Time::max();
      ++rung;
      alarm->action_();
    }
    return firing_time;
  }

  sc_core::sc_event event_;
  EventQueue<Request> requests_;
};

TimedEvent::TimedEvent(std::function<void()> action)
    : action_(std::move(action)), dispatcher_(Dispatcher::instance()) {}

TimedEvent::~TimedEvent() {
  dispatcher_.remove(*this);
}

void TimedEvent::set(Time when) {
  due_ = when;
  dispatcher_.add(*this);
}

}  // namespace millrace
