#pragma once

#include <memory>

#include "sim/ir/view.hpp"

namespace millrace {

// Remembers which addresses views have touched, in bounded memory. Where it cannot be exact, it
// takes a byte for touched.
class TouchedBytes {
 public:
  TouchedBytes();
  ~TouchedBytes();

  // Adds a bound view, and returns how many of its bytes may have been touched before.
  Bytes touch(const View& view);
  void clear();

 private:
  struct Ranges;

  Bytes touch(AddressRange range);

  std::unique_ptr<Ranges> ranges_;
};

}  // namespace millrace
