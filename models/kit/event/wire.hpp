#pragma once

#include <algorithm>

#include "models/kit/base/clock.hpp"

namespace millrace {

// A path that carries bytes one after another at a fixed rate.
class Wire {
 public:
  explicit Wire(Bandwidth rate) : byte_clock_(Clock::from_hertz(rate.count())) {}

  // Returns when the last byte has passed.
  Time send(Time ready, Bytes bytes) {
    sent_ += bytes;
    return occupy(ready, bytes);
  }
  // Does the same for bytes that their sender counts itself.
  Time occupy(Time ready, Bytes bytes) {
    free_ = std::max(free_, byte_clock_.edge_from(ready)) + Cycles{bytes.count()};
    return byte_clock_.time_of(free_);
  }
  double ps_for(Bytes bytes) const { return bytes.real() * byte_clock_.period_ps(); }
  Bytes sent() const { return sent_; }

 private:
  Clock byte_clock_;
  Cycles free_;
  Bytes sent_;
};

}  // namespace millrace
