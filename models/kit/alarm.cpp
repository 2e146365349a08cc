#include "models/kit/alarm.hpp"

#include <stdexcept>

namespace millrace {

Alarm::Alarm(std::function<void()> action) {
  if (sc_core::sc_time(1, sc_core::SC_NS).value() != 1000) {
    throw std::logic_error("Millrace's models need a time resolution of 1 ps");
  }
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&event_);
  sc_core::sc_spawn(
      [this, run = std::move(action)] {
        due_ = Time::max();
        run();
      },
      sc_core::sc_gen_unique_name("alarm"), &options);
}

void Alarm::set(Time when) {
  const Time present = now();
  // sc_time would wrap around silently.
  if (when < present) throw std::logic_error("an event was scheduled in the past");
  due_ = when;
  event_.notify(sc_core::sc_time::from_value((when - present).count()));
}

}  // namespace millrace
