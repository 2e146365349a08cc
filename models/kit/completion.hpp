#pragma once

#include <functional>

#include "models/kit/units.hpp"

namespace millrace {

// Called when a command ends, with the time at which its unit began it. The call may come from
// inside a transport call, so it should note the fact and act on it later.
using Completion = std::function<void(Time started)>;

}  // namespace millrace
