#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// Events before this time fire in one go, and the kernel's time catches up afterwards. That changes
// no result and saves most wake-ups. But meanwhile only now() tells the time, so this is for
// platforms that hold nothing but Millrace's models. By default events never run ahead.
inline Time run_ahead_until;

}  // namespace millrace
