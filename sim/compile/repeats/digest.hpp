#pragma once

#include <string_view>

#include "models/kit/base/random.hpp"
#include "sim/ir/view.hpp"

namespace millrace {

// A hash of what decides the time of a piece of work. Pieces with equal digests count as repeats.
class Digest {
 public:
  Digest& operator<<(std::uint64_t number) {
    value_ = Random(value_).at(number);
    return *this;
  }
  Digest& operator<<(std::string_view text) { return *this << std::hash<std::string_view>{}(text); }
  Digest& operator<<(const Shape& shape) {
    for (const std::uint64_t extent : shape) *this << extent;
    return *this << shape.size();
  }
  // A view counts by its form and its memory, and not by where it starts.
  Digest& operator<<(const View& view) {
    for (const View::Axis& axis : view.axes()) *this << axis.count << axis.step << axis.dropped;
    return *this << view.tensor().shape << static_cast<std::uint64_t>(view.dtype())
                 << view.memory();
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace millrace
