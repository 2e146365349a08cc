#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// Alarms ring for all times before this in one go, and the kernel's time catches up afterwards.
// That changes no result and spares most wake-ups. But meanwhile only now() tells the time, so it
// is for platforms that hold nothing but Millrace's models. By default they never run ahead.
inline Time run_ahead_until;

}  // namespace millrace
