#pragma once

#include "models/kit/base/units.hpp"

namespace millrace {

// Rows of equal length, a stride apart.
struct StridedRange {
  AddressRange first;
  std::uint64_t count = 1;
  Bytes stride{};

  AddressRange operator[](std::uint64_t row) const {
    return {first.begin + stride * row, first.size};
  }
};

}  // namespace millrace
