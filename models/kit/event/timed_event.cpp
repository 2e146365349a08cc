#include "models/kit/event/timed_event.hpp"

#include <stdexcept>

#include "models/kit/event/event_queue.hpp"
#include "models/kit/run_ahead.hpp"

namespace millrace {
namespace {

std::uint64_t fired_events = 0;

}  // namespace

std::uint64_t events_fired() {
  return fired_events;
}

class TimedEvent::Dispatcher {
 public:
  // Like the kernel, the dispatcher is never destroyed.
  static Dispatcher& instance() {
    static Dispatcher& dispatcher = *new Dispatcher;
    return dispatcher;
  }

  void add(TimedEvent& event) {
    // Only the latest request is valid; the others are skipped when they come up.
    requests_.push(event.due_, {&event, ++event.sequence_});
    if (event.due_ < firing_time) wake_kernel(event.due_);
  }
  void remove(const TimedEvent& event) {
    requests_.erase_if([&event](const Request& request) { return request.event == &event; });
  }

 private:
  struct Request {
    TimedEvent* event;
    std::uint64_t sequence;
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
    options.set_sensitivity(&kernel_event_);
    sc_core::sc_spawn([this] { dispatch(); }, "alarms", &options);
  }

  [[gnu::noinline]] void wake_kernel(Time when) {
    // A negative delay would wrap around silently in sc_time.
    if (when < now()) throw std::logic_error("an event was scheduled in the past");
    kernel_event_.notify(sc_core::sc_time::from_value((when - now()).count()));
  }

  void dispatch() {
    const Time reached = fire_due();
    if (reached > now()) return wake_kernel(reached);
    if (!requests_.empty()) wake_kernel(requests_.next_time());
  }

  // Fires the events that are due, and returns the time of the last one.
  Time fire_due() {
    const Firing firing;
    const Time end = std::max(firing_time + 1_ps, run_ahead_until);
    while (!requests_.empty()) {
      const Time when = requests_.next_time();
      const auto [event, sequence] = requests_.next();
      const bool is_valid = event->sequence_ == sequence;
      if (is_valid && when >= end) break;
      requests_.pop();
      if (!is_valid) continue;
      firing_time = when;
      event->due_ = Time::max();
      ++fired_events;
      event->action_();
    }
    return firing_time;
  }

  sc_core::sc_event kernel_event_;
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
